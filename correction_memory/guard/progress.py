"""What a session has edited and run, as far as its guards need to know, and what that leaves missing.

Hooks run side by side, so each only appends to a log. A step is logged before its call runs, and again under
the same id with its result.
"""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..project import is_inside
from ..store.sessions import Note, Session
from . import worktree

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


class Gap(NamedTuple):
    """Why a required run does not count: the `status` of the latest, or the `files` that changed since."""

    status: str
    files: Sequence[str] = ()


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
