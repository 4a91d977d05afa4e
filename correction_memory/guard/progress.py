"""What a session has edited and run, as far as its guards need to know, and what that leaves missing.

Hooks run side by side, so each only appends to a log of steps.
"""

from __future__ import annotations

import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from ..project import is_inside
from ..store.sessions import Note, Session
from . import worktree
from .runs import Gap
from .shell.files import Access

# The kinds of step by which git sets the agent's changes aside, or brings them back.
MOVES = ("stash", "keep-index", "unstash", "switch", "commit")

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
    before: str = ""  # With `after`: the fingerprints of an edit, or the branches of a switch.
    after: str | None = None
    status: str = "running"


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
        needs_change: bool,
        minds_ignored: bool = False,
    ) -> Gap | None:
        """The latest run decides. With `needs_change`, no run is asked for until a file has changed.

        `coming` are the steps of a call that has yet to run.
        """

        def changed_since(at: int) -> list[str]:
            files = self.net_change([edit for edit in edits if edit.at > at])
            return files if minds_ignored else worktree.not_ignored(root, files)

        steps = [*self.runs_and_moves(key, root), *coming]
        runs = standing_runs(steps)
        if runs and (files := changed_since(runs[-1].at)):
            return Gap("stale", files)
        if runs and runs[-1].status == "passed":
            return self.failure_apart(runs, root, edits)
        files = changed_since(0)
        if any(step.kind == "unstash" for step in coming):  # The disk does not have those changes yet.
            files = [edit.path for edit in edits]
        if needs_change and not files:
            return None
        if runs:
            return Gap(runs[-1].status, files)
        return Gap("set-aside" if any(step.kind == "run" for step in steps) else "missing", files)

    def failure_apart(self, runs: Sequence[Step], root: str, edits: Sequence[Step]) -> Gap | None:
        """A run in one package does not make up for a failure in another that the agent has changed."""
        later: set[str] = set()
        for run in reversed(runs):
            folder = run.path or root
            is_apart = not any(is_inside(folder, each) or is_inside(each, folder) for each in later)
            if run.status == "failed" and is_apart:
                if files := self.net_change([edit for edit in edits if is_inside(edit.path, folder)]):
                    return Gap("failed-apart", files)
            later.add(folder)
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

    def runs_and_moves(self, key: str, root: str) -> list[Step]:
        return [step for step in self.steps(key, "run", *MOVES) if _counts_for(step.root, root)]

    def _is_undone(self, edits: Sequence[Step]) -> bool:
        if edits[0].before == edits[-1].after == worktree.ABSENT:
            return True
        if Counter(edit.before for edit in edits) == Counter(edit.after for edit in edits):
            return True
        return not self._is_past and worktree.fingerprint(edits[0].path) == edits[0].before


def standing_runs(steps: Iterable[Step]) -> list[Step]:
    """Leaves out each run that was made without changes which have since come back.

    Those were in the stash, or on the branch that the agent left for a visit to another.
    """
    runs: list[Step] = []
    stashes: list[int] = []
    visit: tuple[str, int] | None = None  # The branch that was left, and how many runs there were by then.
    for step in steps:
        if step.kind == "run":
            runs.append(step)
        elif step.kind == "unstash":
            del runs[stashes.pop() if stashes else 0 :]
        elif step.kind in ("stash", "keep-index"):  # With the second, a run meets what is to be committed.
            stashes.append(len(runs) if step.kind == "stash" else sys.maxsize)
        elif step.kind == "commit":  # The agent works on this branch, then.
            visit = None
        elif step.kind == "switch" and visit and step.after in (visit[0], "-"):
            del runs[visit[1] :]
            visit = None
        elif step.kind == "switch":
            visit = step.before, len(runs)
    return runs


def _counts_for(run_root: str, root: str) -> bool:
    """A run in a plain folder counts for the repositories inside it."""
    if run_root in (root, ""):
        return True
    return is_inside(root, run_root) and not os.path.exists(os.path.join(run_root, ".git"))
