"""What a session has edited and run, as far as its guards need to know, and what that leaves missing.

Hooks run side by side, so each only appends to a log. A call is read into steps, which are logged before it
runs, and again under the same ids with its result.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from ..project import is_inside
from ..store.records import Rule
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from . import edits, worktree
from .call import CallResult, Edit, Guard, ToolCall
from .check import matches
from .globs import absolute
from .kinds import EDIT, FOLLOW_UP, Match, kind_of
from .places import Place, Places
from .runs import Gap, Reading, reading_of, status_of, was_carried_out
from .shell.commands import required_runs
from .shell.walk import trace
from .toolchain import resolve_runs
from .worktree import Lookout

_TICK = 100_000  # Nanoseconds. The steps of one call are placed within a tick.


class MemorySession(Session):
    """The notes of a session that is only replayed or tried."""

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}

    def get(self, name: str) -> Any:
        return self._notes.get(name)

    def set(self, name: str, value: object) -> None:
        self._notes[name] = value

    def take(self, name: str) -> Any:
        return self._notes.pop(name, None)

    def add(self, name: str, value: dict[str, Any]) -> None:
        self._notes.setdefault(name, []).append(value)

    def added(self, name: str) -> list[dict[str, Any]]:
        return list(self._notes.get(name, ()))


class Step(NamedTuple):
    """One thing that happened, for the guards whose `keys` it lists.

    An `edit` calls for a run or for a `follow-up` edit. An `act` is a call that a guard watches for, and
    `sent-back` one that was returned to the agent. A `close` ends the turn of the agent that it is `by`.
    """

    id: str
    at: int
    kind: str
    keys: Sequence[str]
    root: str = ""
    by: str = ""
    path: str = ""
    before: str = ""
    after: str | None = None
    status: str = "running"


_STEPS = Note("progress", Step)


class Progress:
    def __init__(
        self, session: Session, *, is_past: bool = False, ignored: dict[str, bool] | None = None
    ) -> None:
        """`ignored` has what git said of each file so far, which the sessions of a replay share."""
        self._session = session
        self._now = 0
        self._is_past = is_past
        self._by_key: dict[str, dict[str, Step]] | None = None
        self._ignored = {} if ignored is None else ignored

    def tick(self) -> int:
        """Returns a time that is later than every step so far."""
        self._now = max(time.time_ns(), self._now + _TICK)
        return self._now

    def record(self, steps: Iterable[Step]) -> None:
        for step in steps:
            _STEPS.add(self._session, step)
            if self._by_key is not None:
                _file(step, self._by_key)

    def steps(self, key: str, *kinds: str) -> list[Step]:
        """Returns the guard's steps of these kinds in order, without those of calls that were refused."""
        if self._by_key is None:
            self._by_key = {}
            for step in _STEPS.added(self._session):
                _file(step, self._by_key)
        found = self._by_key.get(key, {}).values()
        return sorted((s for s in found if s.kind in kinds and s.status != "refused"), key=lambda s: s.at)

    def open_edits(self, key: str, kind: str) -> list[Step]:
        """Returns the edits of turns that have not ended."""
        closed = {step.by: step.at for step in self.steps(key, "close")}
        return [step for step in self.steps(key, kind) if step.at > closed.get(step.by, 0)]

    def gap(
        self, key: str, root: str, edits: Sequence[Step], *, needs_change: bool, minds_ignored: bool = False
    ) -> Gap | None:
        """The latest run decides. With `needs_change`, no run is asked for until a file has changed."""

        def changed_since(at: int) -> list[str]:
            files = self.net_change([edit for edit in edits if edit.at > at])
            return files if minds_ignored else self.not_ignored(root, files)

        runs = [run for run in self.steps(key, "run") if _counts_for(run.root, root)]
        if runs and (files := changed_since(runs[-1].at)):
            return Gap("stale", files)
        if runs and runs[-1].status == "passed":
            return None
        files = changed_since(0)
        if needs_change and not files:
            return None
        return Gap(runs[-1].status if runs else "missing", files)

    def net_change(self, edits: Sequence[Step]) -> list[str]:
        """Returns the files that these edits leave changed. A later change by others can only undo them."""
        by_path: dict[str, list[Step]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        return [path for path, own in by_path.items() if not self._is_undone(own)]

    def _is_undone(self, edits: Sequence[Step]) -> bool:
        if edits[0].before == edits[-1].after == worktree.ABSENT:
            return True
        if Counter(edit.before for edit in edits) == Counter(edit.after for edit in edits):
            return True
        return not self._is_past and worktree.fingerprint(edits[0].path) == edits[0].before

    def not_ignored(self, root: str, files: Sequence[str]) -> list[str]:
        if unknown := [path for path in files if path not in self._ignored]:
            ignored = worktree.ignored(root, unknown)
            self._ignored.update((path, path in ignored) for path in unknown)
        return [path for path in files if not self._ignored[path]]


def _file(step: Step, by_key: dict[str, dict[str, Step]]) -> None:
    for key in step.keys:
        by_key.setdefault(key, {})[step.id] = step


def _counts_for(run_root: str, root: str) -> bool:
    """A run in a plain folder counts for the repositories inside it."""
    if run_root in (root, ""):
        return True
    return is_inside(root, run_root) and not os.path.exists(os.path.join(run_root, ".git"))


M = TypeVar("M", bound=Match)


class Entry:
    """One guard of one rule. `number` is its place among the rule's."""

    def __init__(self, rule: Rule, number: int) -> None:
        self.rule = rule
        self.number = number
        self.guard: Guard = rule["guards"][number]
        self.kind = kind_of(self.guard)
        self.needs_words = False  # To name what its command acts on is not to ask for the command.

    @cached_property
    def key(self) -> str:
        """Names its steps, whatever its level and its exceptions."""
        subject = {
            name: value for name, value in self.guard.items() if not name.startswith(("level", "except"))
        }
        return f"{self.rule['id']}-{zlib.crc32(json.dumps(subject, sort_keys=True).encode()):08x}"

    @property
    def is_followed(self) -> bool:
        """Whether earlier runs and edits bear on what it objects to."""
        return self.kind is FOLLOW_UP or bool(self.guard.get("first_run")) or self.guard.get("new") is False

    @property
    def minds_edits(self) -> bool:
        return self.kind in (EDIT, FOLLOW_UP) or bool(self.guard.get("first_run"))

    def wanted_runs(self, root: str) -> list[str]:
        return resolve_runs(self.guard.get("first_run") or self.guard.get("then_run") or (), root)

    def matches(self, call: ToolCall) -> Sequence[Match]:
        return matches(self.kind, self.guard, call, self.rule.get("correction", ""))


class Awaited(NamedTuple):
    """All that is needed to settle a call. `readings` and `claims` go by a step's id.

    A claim is what the call's text says of an edit: fingerprints of the old and the new text, and whether
    that is surely a change.
    """

    call_id: str
    at: int
    steps: Sequence[Step]
    readings: dict[str, Reading]
    claims: dict[str, tuple[str, str, bool]]
    is_shell: bool
    lookout: Lookout | None
    is_in_background: bool = False


class TrackedCall:
    """One call, as it looks from each place that it touches."""

    def __init__(
        self, call: ToolCall, places: Places, at: int, agent: str, *, by_writes: bool = True
    ) -> None:
        self.call = call
        self.at = at
        self._places = places
        self._agent = agent
        self._steps: dict[str, Step] = {}
        self._readings: dict[str, Reading] = {}
        self._claims: dict[str, tuple[str, str, bool]] = {}
        # Finding the places needs no root, so the call's own must be set before anything else is derived.
        call.root = places.of(call, call)[0].root
        self._views = {
            place: call if place.root == call.root else call.rooted_at(place.root)
            for place in places.touched(call, by_writes=by_writes)
        }

    def located(
        self, entry: Entry, find: Callable[[ToolCall], Sequence[M]], *, anywhere: bool = False
    ) -> Iterator[tuple[Place, ToolCall, list[M]]]:
        """Gives what `find` finds in each place where the rule holds, and nothing twice.

        With `anywhere` an edit need not lie in the place, since a project's glob may point outside it.
        """
        seen: set[tuple[int, str]] = set()
        for place, view in self._views.items():
            if not holds_in(entry.rule, place.project) or not (candidates := find(view)):
                continue
            found = [
                match
                for match in candidates
                if _identity(match) not in seen
                and ((anywhere and isinstance(match, Edit)) or place in self._places.of(match, view))
            ]
            seen.update(map(_identity, found))
            if found:
                yield place, view, found

    def add_edits(self, entry: Entry, is_excused: Callable[[Entry, Edit], bool]) -> None:
        guard = entry.guard
        if guard.get("first_run"):
            self._add_edits(entry, "edit", lambda view: _undoing_a_run(view, guard.get("path")))
        elif entry.kind is FOLLOW_UP:
            self._add_edits(
                entry,
                "edit",
                lambda view: [e for e in edits.changing(guard, view) if not is_excused(entry, e)],
            )
        for glob in guard.get("then_edit") or ():
            self._add_edits(entry, "follow-up", partial(edits.within, glob))
        if guard.get("new") is False:
            self._add_edits(entry, "creation", _creations)

    def add_runs(self, entry: Entry) -> None:
        if not self.call.command or not (entry.guard.get("first_run") or entry.guard.get("then_run")):
            return
        wanted = dict.fromkeys(command for place in self._views for command in entry.wanted_runs(place.root))
        runs = required_runs(self.call, list(wanted))
        for run in runs:
            if any(wrapper in runs for wrapper in run.wrappers()):  # As `npm test` runs jest.
                continue
            for place in self._places.of_run(run, self.call):
                step = self._add(entry, Step("", self.at + 2 * run.position + 1, "run", (), place.root))
                self._readings[step.id] = reading_of(run, self.call.once(trace))

    def add_act(self, entry: Entry) -> None:
        self._add(entry, Step("", self.at, "act", ()))

    def steps_before(self, entry: Entry, root: str, match: Match) -> list[Step]:
        """Returns the guard's edits and runs that lead up to the match in this very call."""
        steps = [s for s in self._steps.values() if entry.key in s.keys and s.root == root]
        return sorted((s for s in steps if s.at <= self.at + 2 * match.position), key=lambda step: step.at)

    def awaited(self, call_id: str = "", lookout: Lookout | None = None) -> Awaited:
        steps = list(self._steps.values())
        return Awaited(
            call_id, self.at, steps, self._readings, self._claims, bool(self.call.command), lookout
        )

    def _add_edits(self, entry: Entry, kind: str, find: Callable[[ToolCall], Sequence[Edit]]) -> None:
        if not self.call.edits and not self.call.once(edits.paths_of):
            return
        for place, view, found in self.located(entry, find, anywhere=kind != "edit"):
            for edit in found:
                path = edits.path_of(edit, view)
                path = path if view.is_past else absolute(os.path.realpath(path), "")
                if "/.git/" in path or (edit.removes and _is_scratch(path, place.root, view)):
                    continue
                step = Step("", self.at + 2 * edit.position, kind, (), place.root, path=path)
                step = self._add(entry, step, f"{path} {zlib.crc32(ascii((edit.old, edit.new)).encode())}")
                if step.id not in self._claims:
                    self._claims[step.id] = _claim(edit, step, view)
                    self._steps[step.id] = step._replace(
                        before="" if view.is_past else worktree.fingerprint(path)
                    )

    def _add(self, entry: Entry, step: Step, detail: str = "") -> Step:
        """Guards share a step, which keeps the log short."""
        step_id = f"{step.at:x}-{zlib.crc32(ascii((step.kind, step.root, detail)).encode()):x}"
        step = self._steps.get(step_id, step)
        self._steps[step_id] = step._replace(id=step_id, by=self._agent, keys=[*step.keys, entry.key])
        return self._steps[step_id]


def settled(awaited: Awaited, result: CallResult, *, is_past: bool) -> Iterator[Step]:
    for step in (Step(*fields) for fields in awaited.steps):
        if step.kind == "run":
            yield step._replace(status=status_of(Reading(*awaited.readings[step.id]), result))
        elif step.kind == "act":
            status = "passed" if was_carried_out(result) else "failed"
            yield step._replace(status=status if result.has_run else "refused")
        elif result.outcome != "running" or is_past:
            yield _settled_edit(step, awaited, result, is_past=is_past)


def _settled_edit(step: Step, awaited: Awaited, result: CallResult, *, is_past: bool) -> Step:
    before, after, is_sure = awaited.claims[step.id]
    if is_past:
        # A command line that fails has still made its edits, while an edit tool has not.
        was_made = result.has_run and (awaited.is_shell or result.outcome != "failed")
        return step._replace(before=before, after=after, status="passed" if was_made else "refused")
    if (now := worktree.fingerprint(step.path)) != step.before:
        return step._replace(after=now, status="passed")
    # The file may be on another machine. There, and where git cannot be asked, the call's text has to do.
    is_certain = is_sure and result.outcome == "succeeded"
    is_likely = (is_sure or awaited.is_shell) and result.outcome in ("succeeded", "ran")
    if is_certain or (is_likely and not worktree.is_repository(step.root)):
        return step._replace(before=before or "new", after=after, status="passed")
    return step._replace(status="refused")


def _claim(edit: Edit, step: Step, call: ToolCall) -> tuple[str, str, bool]:
    old = edit.old
    if old is None:
        old = "" if call.is_past else worktree.read_text(step.path)
    before = worktree.ABSENT if edit.creates else f"text {worktree.fingerprint_of_text(old or '')}"
    after = worktree.ABSENT if edit.removes else f"text {worktree.fingerprint_of_text(edit.new)}"
    is_unread = not edit.new and not edit.old and not edit.removes  # As with a copy, which has no text.
    return before, step.id if is_unread else after, edit in call.edits and (is_unread or old != edit.new)


def _undoing_a_run(call: ToolCall, glob: str | None) -> list[Edit]:
    """A folder that is removed counts too, where git can say that it was no build's output."""
    within = edits.within(glob, call) if glob else call.once(edits.paths_of)
    folders = [edit for edit in within if edit.removes and not edit.is_by_hand and not call.is_past]
    tracked = [edit for edit in folders if worktree.is_tracked(call.root or "", edit.path)]
    return [*edits.own_edits(call, glob), *tracked]


def _creations(call: ToolCall) -> list[Edit]:
    return [edit for edit in call.once(edits.paths_of) if edits.creates(edit, call)]


def _is_scratch(path: str, root: str, call: ToolCall) -> bool:
    """Removing a file that git never had, such as a log, leaves the project as it was."""
    return not call.is_past and os.path.lexists(path) and worktree.is_tracked(root, path) is False


def _identity(match: Match) -> tuple[int, str]:
    return match.position, match.path if isinstance(match, Edit) else ""
