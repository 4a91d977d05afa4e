"""What a turn did, as the judge is shown it. This is recorded only while a rule has a judge."""

from __future__ import annotations

import difflib
import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..project import is_inside
from ..store.sessions import Note, Session
from ..text.display import shorten
from ..text.redact import redact
from . import worktree
from .call import CallResult, GuardError, ToolCall
from .edits import path_of, paths_of
from .worktree import Snapshot

_LONGEST_CALL = 300
_LONGEST_OUTPUT = 300
_REDACTED_AT_MOST = 20_000


class TurnCall(NamedTuple):
    text: str
    outcome: str
    last_lines: str
    is_command: bool


class FileDiff(NamedTuple):
    root: str
    path: str  # From the root.
    text: str  # The hunks of a unified diff.


class Turn(NamedTuple):
    """`messages` are the last prompts and dialog answers. The diffs and the reply are not yet redacted."""

    messages: Sequence[str]
    calls: Sequence[TurnCall]
    diffs: Sequence[FileDiff]
    reply: str


class _Logged(NamedTuple):
    at: int
    call_id: str
    call: TurnCall


class _Before(NamedTuple):
    at: int
    snapshot: Snapshot


class _Start(NamedTuple):
    at: int


_START = Note("turn-start", _Start)
_CALLS = Note("turn-calls", _Logged)
_BEFORE = Note("turn-before", _Before)
UNFINISHED = Note("turn-call", _Logged)


def start_turn(session: Session) -> None:
    _START.set(session, _Start(time.time_ns()))


def note_call(session: Session, call: ToolCall, call_id: str, roots: Iterable[str]) -> None:
    """The worktree is noted before the turn first works in it, which keeps the user's changes out."""
    logged = _Logged(time.time_ns(), call_id, turn_call(call, CallResult("unfinished")))
    _CALLS.add(session, logged)
    UNFINISHED.set(session, logged, call_id)
    if not call.command and not call.edits and not call.tool.startswith("mcp__"):
        return
    try:
        edited = [os.path.realpath(path_of(edit, call)) for edit in call.once(paths_of)]
    except GuardError:
        edited = []
    for root in roots:
        before = _BEFORE.get(session, root)
        is_current = before and before.at > _started(session)
        snapshot = Snapshot(*before.snapshot) if before and is_current else worktree.take_snapshot(root)
        if snapshot.head is None:  # Without git, only the files that calls name can be followed.
            named = [path for path in edited if is_inside(path, root) and path not in snapshot.files]
            snapshot.files.update(worktree.states_of(named))
        _BEFORE.set(session, _Before(before.at if before and is_current else logged.at, snapshot), root)


def note_result(session: Session, call_id: str, result: CallResult) -> None:
    if logged := UNFINISHED.take(session, call_id):
        call = TurnCall(*logged.call)._replace(outcome=result.outcome, last_lines=_last_lines(result))
        _CALLS.add(session, logged._replace(call=call))
        if result.outcome == "running":
            UNFINISHED.set(session, logged, call_id)


def current_turn(session: Session, messages: Sequence[str], reply: str) -> Turn:
    started = _started(session)
    calls = {
        (each.at, each.call_id): TurnCall(*each.call) for each in _CALLS.added(session) if each.at > started
    }
    snapshots = [Snapshot(*before.snapshot) for before in _BEFORE.all(session) if before.at > started]
    diffs = [
        file_diff(snapshot.root, change.path, change.old, change.new)
        for snapshot in snapshots
        for change in worktree.changes_since(snapshot)
    ]
    return Turn(messages, list(calls.values()), diffs, reply)


def turn_call(call: ToolCall, result: CallResult) -> TurnCall:
    text = shorten(redact(call.summary()[:_REDACTED_AT_MOST]), _LONGEST_CALL)
    is_command = bool(call.command)
    return TurnCall(text, result.outcome, _last_lines(result) if is_command else "", is_command)


def file_diff(root: str, path: str, old: str | None, new: str | None) -> FileDiff:
    lines = difflib.unified_diff((old or "").splitlines(), (new or "").splitlines(), lineterm="")
    return FileDiff(root, path.removeprefix(f"{root}/"), "\n".join(list(lines)[2:]))


def _last_lines(result: CallResult) -> str:
    return redact(result.output[-_REDACTED_AT_MOST:]).strip()[-_LONGEST_OUTPUT:]


def _started(session: Session) -> int:
    start = _START.get(session)
    return start.at if start else 0
