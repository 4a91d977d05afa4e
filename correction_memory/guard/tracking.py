"""Reads a call into steps, which are logged before it runs, and again under the same ids with its result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property, partial
from itertools import filterfalse
from typing import Any, NamedTuple, TypeVar

from ..project import is_inside
from ..store.scope import holds_in
from . import worktree
from .call import CallResult, ToolCall, checksum
from .check import Entry, may_create, within
from .globs import absolute, folder_holding
from .hidden import Lookout
from .kinds import FOLLOW_UP
from .places import Match, Place, Places, branch_of, visited_by
from .progress import MOVES, Progress, Step
from .runs import Reading, reading_of, status_of, was_carried_out
from .shell.commands import required_runs
from .shell.files import Access, files_written
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.scripts import resolve_runs, working_folders
from .shell.walk import mentions, runs_before, trace

M = TypeVar("M", bound=Match)

_RESTORING = ("git restore", "git checkout")
_REWORDING = frozenset("--amend --message -F --file --no-edit --signoff --author -q --quiet".split())
_MOVING = ("git stash", "git checkout", "git switch", "git commit")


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
                    path = self._real_path(edit.path)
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
            add("creation", lambda _: [edit for edit in writes if may_create(edit, call)])

    def add_runs(self, entry: Entry) -> None:
        if not self.call.command or not entry.required:
            return
        wanted = tuple(command for root in self.roots for command in resolve_runs(entry.required, root))
        runs = self.call.once(required_runs, wanted)
        for run in runs:
            if any(wrapper in runs for wrapper in run.wrappers()):  # As `npm test` runs jest.
                continue
            for place in self._places.of_run(run, self.call):
                step = Step("", self.at + 2 * run.position + 1, "run", (), place.root)
                step = self.add(entry, step._replace(path=self._package_of(run, place.root, wanted)))
                if step.id not in self.clues:
                    self.clues[step.id] = reading_of(run, self.call.once(trace))
        for step in self._moves:
            self.add(entry, step)

    @cached_property
    def _moves(self) -> list[Step]:
        """The commits, stashes and switches, which are the same for every guard."""
        steps = []
        for run in self.call.once(trace).invocations if mentions(self.call, _MOVING) else ():
            if kind := _move_of(run):
                root = self._places.of(run, self.call)[0].root
                step = Step("", self.at + 2 * run.position + 1, kind, (), root)
                if kind == "switch":
                    step = step._replace(before=branch_of(run, self.call), after=visited_by(run))
                steps.append(step)
        return steps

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

    def _package_of(self, run: Invocation, root: str, commands: Sequence[str]) -> str:
        """Returns its folder or, from the root, the one that holds all it names. With several, it is ""."""
        folder, *others = working_folders(run)
        if others or UNKNOWN in folder or any(word.startswith(("..", "/")) for word in run.operands):
            return ""
        folder = self._real_path(folder)
        own_words = " ".join(commands).split()
        tops = {word.removeprefix("./").partition("/")[0] for word in run.operands if word not in own_words}
        named = absolute(tops.pop(), folder) if folder == root and len(tops) == 1 else folder
        return named if os.path.isdir(named) else folder

    def _real_path(self, path: str) -> str:
        """Edits and runs are compared by their paths, so both are spelt in this one way."""
        return path if self.call.is_past else absolute(os.path.realpath(path), "")

    def _add_restored(self, entry: Entry, progress: Progress) -> None:
        """To take back one of its own edits by name is an edit too, since earlier runs had that change."""
        edited = {edit.path: edit.root for edit in progress.steps(entry.key, "edit")}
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
            self.steps[step.id] = step._replace(before=before)


def settled(awaited: Awaited, result: CallResult, *, is_past: bool) -> Iterator[Step]:
    for step in (Step(*fields) for fields in awaited.steps):
        if step.kind == "run":
            yield step._replace(status=status_of(Reading(*awaited.clues[step.id]), result))
        elif step.kind in ("act", *MOVES):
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


def only_rewords(run: Invocation, call: ToolCall) -> bool:
    """Tells whether it amends a commit, and leaves its files as they are."""
    if run.command != "git commit" or not run.has_any("--amend") or run.operands[1:]:
        return False
    earlier = runs_before(call, run.position)
    if not _REWORDING.issuperset(run.flags) or any(each.program not in ("cd", "cat") for each in earlier):
        return False
    if call.is_past:  # What was staged is not on record.
        return True
    checkout = "" if UNKNOWN in run.folder else folder_holding(run.folder, ".git")
    return bool(checkout) and worktree.ask_git(checkout, "diff", "--cached", "--quiet") == ""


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


def _move_of(run: Invocation) -> str:
    if run.command == "git commit":
        return "commit"
    if visited_by(run):
        return "switch"
    verb = "".join(run.operands[1:2])
    if run.command != "git stash" or verb in ("list", "show", "drop", "clear", "create", "store"):
        return ""
    if verb in ("pop", "apply", "branch"):
        return "unstash"
    return "keep-index" if run.has_any("--keep-index", "-k") else "stash"
