"""What a session has edited and run, as far as its guards need to know, and what that leaves missing.

Hooks run side by side, so each only appends to a log. A call is read into steps, which are logged before it
runs, and again under the same ids with its result.
"""

from __future__ import annotations

import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property, partial
from itertools import filterfalse
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from ..project import is_inside
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from . import worktree
from .call import CallResult, ToolCall, checksum
from .check import Entry, creates, within
from .globs import absolute
from .hidden import Lookout
from .kinds import FOLLOW_UP
from .places import Match, Place, Places, branch_of
from .runs import Gap, Reading, reading_of, status_of, was_carried_out
from .shell.commands import required_runs
from .shell.files import Access, files_written
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.scripts import resolve_runs, working_folders
from .shell.walk import mentions, trace

TURNS = "turns"  # The key of the steps that end the main agent's turns.
STASHING = ("stash", "keep-index", "unstash")  # Kinds of step.

M = TypeVar("M", bound=Match)

_RESTORING = ("git restore", "git checkout")
_TICK = 100_000  # Nanoseconds. Within a call's tick, its edits are at even times and its runs at odd ones.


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
    path: str = ""  # The file of an edit, or the folder of a run.
    before: str = ""
    after: str | None = None
    status: str = "running"
    branch: str = ""  # A replay does not know it for sure.


_STEPS = Note("progress", Step)


class Progress:
    def __init__(self, session: Session, is_past: bool) -> None:
        self._session = session
        self._now = 0
        self._is_past = is_past

    @cached_property
    def _steps(self) -> dict[tuple[str, str], dict[str, Step]]:
        """The latest form of each step by its id, for each guard's key and kind of step."""
        steps: dict[tuple[str, str], dict[str, Step]] = defaultdict(dict)
        for step in _STEPS.added(self._session):
            for key in step.keys:
                steps[key, step.kind][step.id] = step
        return steps

    def tick(self) -> int:
        """Returns a time that is later than every step so far."""
        self._now = max(time.time_ns(), self._now + _TICK)
        return self._now

    def record(self, steps: Iterable[Step]) -> None:
        for step in steps:
            for key in step.keys:
                self._steps[key, step.kind][step.id] = step
            if not self._is_past:  # A replay keeps one `Progress` for the whole session.
                _STEPS.add(self._session, step)

    def record_now(self, kind: str, keys: Sequence[str], status: str = "passed", by: str = "") -> None:
        at = self.tick()
        self.record([Step(f"{at:x}", at, kind, keys, by=by, status=status)])

    def steps(self, key: str, *kinds: str) -> list[Step]:
        """Returns the guard's steps of these kinds in order, without those of calls that were refused."""
        found = [s for kind in kinds for s in self._steps[key, kind].values() if s.status != "refused"]
        return sorted(found, key=attrgetter("at"))

    def turn_began(self) -> int:
        return max((step.at for step in self._steps[TURNS, "close"].values()), default=0)

    def open_edits(self, key: str, *kinds: str) -> list[Step]:
        """Returns the edits of turns that have not ended."""
        if not any(self._steps[key, kind] for kind in kinds):
            return []
        closed = {step.by: step.at for step in self.steps(key, "close")}
        return [step for step in self.steps(key, *kinds) if step.at > closed.get(step.by, 0)]

    def gap(
        self,
        key: str,
        root: str,
        edits: Sequence[Step],
        coming: Sequence[Step] = (),
        *,
        branch: str,
        needs_change: bool,
        minds_ignored: bool = False,
    ) -> Gap | None:
        """The latest run decides. With `needs_change`, no run is asked for until a file has changed.

        `coming` are the steps of a call that has yet to run, on that `branch`.
        """

        def changed_since(at: int) -> list[str]:
            files = self.net_change([edit for edit in edits if edit.at > at])
            return files if minds_ignored else worktree.not_ignored(root, files)

        steps = self._runs_in(key, root)
        runs = standing_runs([*steps, *coming], edits, branch)
        if runs and (files := changed_since(runs[-1].at)):
            return Gap("stale", files)
        if runs and runs[-1].status == "passed":
            return self.failure_apart(key, root, edits, coming, branch)
        files = changed_since(0)
        if any(step.kind == "unstash" for step in coming):  # The disk does not have those changes yet.
            files = [edit.path for edit in edits]
        if needs_change and not files:
            return None
        if runs:
            return Gap(runs[-1].status, files)
        return Gap("stashed" if any(step.kind == "run" for step in [*steps, *coming]) else "missing", files)

    def failure_apart(
        self, key: str, root: str, edits: Sequence[Step], coming: Sequence[Step], branch: str
    ) -> Gap | None:
        """A run in one package does not make up for a failure in another that the agent has changed."""
        last_edit = max((edit.at for edit in edits), default=0)
        later: set[str] = set()
        for run in reversed(standing_runs([*self._runs_in(key, root), *coming], edits, branch)):
            is_apart = not any(is_inside(run.path, each) or is_inside(each, run.path) for each in later)
            if run.status == "failed" and run.at > last_edit and is_apart:
                if files := self.net_change([edit for edit in edits if is_inside(edit.path, run.path)]):
                    return Gap("failed-apart", files)
            later.add(run.path or root)
        return None

    def net_change(self, edits: Sequence[Step]) -> list[str]:
        """Returns the files that these edits leave changed. A later change by others can only undo them."""
        by_path: dict[str, list[Step]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        return [path for path, own in by_path.items() if not self._is_undone(own)]

    def lost_with(self, key: str, removal: Access, path: str, root: str) -> list[str]:
        """Returns what a removal takes from the project: what git tracks, or else what the agent wrote."""
        is_tracked = worktree.is_tracked(root, path) if not self._is_past and os.path.lexists(path) else None
        if is_tracked or (is_tracked is None and removal.is_by_hand):
            return [path]
        return list(dict.fromkeys(s.path for s in self.steps(key, "edit") if is_inside(s.path, path)))

    def _runs_in(self, key: str, root: str) -> list[Step]:
        return [step for step in self.steps(key, "run", *STASHING) if _counts_for(step.root, root)]

    def _is_undone(self, edits: Sequence[Step]) -> bool:
        if edits[0].before == edits[-1].after == worktree.ABSENT:
            return True
        if Counter(edit.before for edit in edits) == Counter(edit.after for edit in edits):
            return True
        return not self._is_past and worktree.fingerprint(edits[0].path) == edits[0].before


def standing_runs(steps: Iterable[Step], edits: Sequence[Step], branch: str) -> list[Step]:
    """Leaves out the runs that did not meet the agent's changes.

    Those were then in the stash, or the run was on neither this `branch` nor that of the last edit.
    """
    runs: list[Step] = []
    starts: list[int] = []
    for step in steps:
        if step.kind == "run":
            runs.append(step)
        elif step.kind == "unstash":
            del runs[starts.pop() if starts else 0 :]
        elif step.kind in STASHING:  # With `--keep-index`, a run meets just what is to be committed.
            starts.append(len(runs) if step.kind == "stash" else sys.maxsize)
    if not branch or not edits or not edits[-1].branch:
        return runs
    return [run for run in runs if run.branch in ("", branch, edits[-1].branch)]


def _stashing(run: Invocation) -> str:
    verb = "".join(run.operands[1:2])
    if run.command != "git stash" or verb in ("list", "show", "drop", "clear", "create", "store"):
        return ""
    if verb in ("pop", "apply", "branch"):
        return "unstash"
    return "keep-index" if run.has_any("--keep-index", "-k") else "stash"


def _counts_for(run_root: str, root: str) -> bool:
    """A run in a plain folder counts for the repositories inside it."""
    if run_root in (root, ""):
        return True
    return is_inside(root, run_root) and not os.path.exists(os.path.join(run_root, ".git"))


class Awaited(NamedTuple):
    """All that is needed to settle a call. `clues` has a run's `Reading` or an edit's `_Claim`, by its id."""

    call_id: str
    at: int
    steps: Sequence[Step]
    clues: dict[str, Any]
    is_shell: bool
    lookout: Lookout | None
    is_in_background: bool = False


class _Claim(NamedTuple):
    """What the call's text says of an edit: fingerprints of the old and the new text."""

    before: str
    after: str
    is_sure: bool  # That it is a change.


class TrackedCall:
    """One call, read into steps for each place that it touches."""

    def __init__(self, call: ToolCall, places: Places, at: int, agent: str, by_writes: bool = True) -> None:
        self.call = call
        self.at = at
        self.touched = places.touched(call, by_writes=by_writes)
        self.roots = [place.root for place in self.touched]
        self.steps: dict[str, Step] = {}
        self.clues: dict[str, Any] = {}
        self._places = places
        self._agent = agent

    def located(
        self, entry: Entry, find: Callable[[str], Sequence[M]], *, anywhere: bool = False
    ) -> Iterator[tuple[Place, list[M]]]:
        """Gives what `find` finds from the root of each place where the rule holds, and nothing twice.

        With `anywhere` an edit need not lie in the place, since a project's glob may point outside it.
        """
        seen: set[Match] = set()
        for place in self.touched:
            if not holds_in(entry.rule, place.project) or not (matches := find(place.root)):
                continue
            found = [
                match
                for match in matches
                if match not in seen
                and ((anywhere and isinstance(match, Access)) or place in self._places.of(match, self.call))
            ]
            seen.update(found)
            if found:
                yield place, found

    def add_edits(self, entry: Entry, progress: Progress, is_excused: Callable[[Match], bool]) -> None:
        call = self.call
        if entry.required and not call.is_past and mentions(call, _RESTORING):
            self._add_restored(entry, progress)
        if not (writes := call.once(files_written)):
            return

        def add(kind: str, find: Callable[[str], Sequence[Any]]) -> None:
            for place, found in self.located(entry, find, anywhere=kind != "edit"):
                for edit in found:
                    path = edit.path if call.is_past else absolute(os.path.realpath(edit.path), "")
                    paths = progress.lost_with(entry.key, edit, path, place.root) if edit.removes else [path]
                    for each in paths if "/.git/" not in path else ():
                        step = Step("", self.at + 2 * edit.position, kind, (), place.root, path=each)
                        self._add_edit(entry, step, edit)

        if entry.guard.get("first_run"):
            add("edit", partial(entry.edits_before_run, call))
        elif entry.kind is FOLLOW_UP and entry.concerns(call, self.roots):
            add("edit", lambda root: [*filterfalse(is_excused, entry.matches(call, root))])
        if globs := entry.guard.get("then_edit"):
            add("follow-up", partial(within, globs, writes))
        if entry.guard.get("new") is False:
            add("creation", lambda _: [edit for edit in writes if creates(edit, call)])

    def add_runs(self, entry: Entry) -> None:
        if not self.call.command or not entry.required:
            return
        wanted = (command for root in self.roots for command in resolve_runs(entry.required, root))
        runs = self.call.once(required_runs, tuple(dict.fromkeys(wanted)))
        for run in runs:
            if any(wrapper in runs for wrapper in run.wrappers()):  # As `npm test` runs jest.
                continue
            for place in self._places.of_run(run, self.call):
                step = Step("", self.at + 2 * run.position + 1, "run", (), place.root)
                step = self.add(entry, step._replace(path=self._package_of(run), branch=self.branch_of(run)))
                if step.id not in self.clues:
                    self.clues[step.id] = reading_of(run, self.call.once(trace))
        for run in self.call.once(trace).invocations if mentions(self.call, ("git stash",)) else ():
            if kind := _stashing(run):
                root = self._places.of(run, self.call)[0].root
                self.add(entry, Step("", self.at + 2 * run.position + 1, kind, (), root))

    def add(self, entry: Entry, step: Step, *details: object) -> Step:
        """Guards share a step, which keeps the log short."""
        step_id = f"{step.at:x}-{checksum(step.kind, step.root, step.path, *details)}"
        step = self.steps.get(step_id, step)
        self.steps[step_id] = step._replace(id=step_id, by=self._agent, keys=[*step.keys, entry.key])
        return self.steps[step_id]

    def steps_before(self, entry: Entry, root: str, match: Match) -> list[Step]:
        """Returns the guard's edits and runs that lead up to the match in this very call."""
        steps = [step for step in self.steps.values() if entry.key in step.keys and step.root == root]
        return sorted((s for s in steps if s.at <= self.at + 2 * match.position), key=lambda step: step.at)

    def branch_of(self, match: Match) -> str:
        return "" if self.call.is_past else branch_of(match, self.call)

    def _package_of(self, run: Invocation) -> str:
        folder, *others = working_folders(run)
        if others or UNKNOWN in folder:
            return ""
        return folder if self.call.is_past else absolute(os.path.realpath(folder), "")

    def _add_restored(self, entry: Entry, progress: Progress) -> None:
        """To take back one of its own edits by name is an edit too, since earlier runs had that change."""
        edited = {edit.path: edit.root for edit in progress.open_edits(entry.key, "edit")}
        for run in self.call.once(trace).invocations:
            if run.command in _RESTORING and (run.has_any("--worktree") or not run.has_any("--staged")):
                named = [os.path.realpath(resolve(name, run.folder)) for name in run.operands[1:]]
                for path, root in edited.items():
                    if any(is_inside(path, name) or fnmatch(path, name) for name in named):
                        step = Step("", self.at + 2 * run.position + 2, "edit", (), root, path=path)
                        self._add_edit(entry, step, Access(path))

    def _add_edit(self, entry: Entry, step: Step, edit: Access) -> None:
        step = self.add(entry, step, self.call.once(_text_mark, edit))
        if step.id not in self.clues:
            self.clues[step.id] = _claim(edit, step, self.call)
            before = "" if self.call.is_past else worktree.fingerprint(step.path)
            self.steps[step.id] = step._replace(before=before, branch=self.branch_of(edit))


def settled(awaited: Awaited, result: CallResult, *, is_past: bool) -> Iterator[Step]:
    for step in (Step(*fields) for fields in awaited.steps):
        if step.kind == "run":
            yield step._replace(status=status_of(Reading(*awaited.clues[step.id]), result))
        elif step.kind in ("act", *STASHING):
            status = "passed" if was_carried_out(result) else "failed"
            yield step._replace(status=status if result.has_run else "refused")
        elif result.outcome != "running" or is_past:
            yield _settled_edit(step, awaited, result, is_past=is_past)


def _settled_edit(step: Step, awaited: Awaited, result: CallResult, *, is_past: bool) -> Step:
    before, after, is_sure = awaited.clues[step.id]
    if is_past:
        # A command line that fails has still made its edits, while an edit tool has not.
        was_made = result.has_run and (awaited.is_shell or result.outcome != "failed")
        return step._replace(before=before, after=after, status="passed" if was_made else "refused")
    if (now := worktree.fingerprint(step.path)) != step.before:
        return step._replace(after=now, status="passed")
    # The file may be on another machine. There, and where git cannot be asked, the call's text has to do.
    is_certain = is_sure and result.outcome == "succeeded"
    is_likely = (is_sure or awaited.is_shell) and result.outcome in ("succeeded", "ran")
    if is_certain or (is_likely and worktree.ask_git(step.root, "rev-parse", "--git-dir") is None):
        return step._replace(before=before or "new", after=after, status="passed")
    return step._replace(status="refused")


def _text_mark(_: ToolCall, edit: Access) -> str:
    return checksum(edit.old, edit.new)


def _claim(edit: Access, step: Step, call: ToolCall) -> _Claim:
    old = edit.old
    if old is None:
        old = "" if call.is_past else worktree.read_text(step.path)
    before = worktree.ABSENT if edit.creates else f"text {worktree.fingerprint_of_text(old or '')}"
    after = worktree.ABSENT if edit.removes else f"text {worktree.fingerprint_of_text(edit.new)}"
    is_unread = not edit.new and not edit.old and not edit.removes  # As with a copy, which has no text.
    is_by_tool = bool(call.edits) and not edit.position
    return _Claim(before, step.id if is_unread else after, is_by_tool and (is_unread or old != edit.new))
