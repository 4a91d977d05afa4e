"""Reads a call into the steps that guards follow, and settles those steps once the call has a result."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from ..store.records import Rule
from ..store.scope import holds_in
from . import edits, worktree
from .call import CallResult, Edit, Guard, ToolCall
from .check import matches
from .globs import absolute
from .kinds import EDIT, FOLLOW_UP, Match, kind_of
from .places import Place, Places
from .progress import Step
from .runs import Reading, reading_of, status_of, was_carried_out
from .shell.commands import required_runs
from .shell.walk import trace
from .toolchain import resolve_runs
from .worktree import Lookout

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

    def add_edits(self, entry: Entry, is_excused: Callable[[Edit], bool]) -> None:
        guard = entry.guard
        if guard.get("first_run"):
            self._add_edits(entry, "edit", lambda view: _undoing_a_run(view, guard.get("path")))
        elif entry.kind is FOLLOW_UP:
            self._add_edits(
                entry, "edit", lambda view: [e for e in edits.changing(guard, view) if not is_excused(e)]
            )
        for glob in guard.get("then_edit") or ():
            self._add_edits(entry, "follow-up", lambda view: edits.within(glob, view))  # noqa: B023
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
