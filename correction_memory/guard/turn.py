"""What a turn did, as the judge is shown it. This is recorded only while a rule has a judge."""

from __future__ import annotations

import difflib
import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..project import is_inside
from ..store.sessions import Note, Session
from ..text.display import one_line
from ..text.redact import redact
from . import diff, worktree
from .call import CallResult, GuardError, ToolCall
from .edits import path_of, paths_of
from .worktree import Snapshot

MESSAGES_SHOWN = 3

_LONGEST_CALL = 700
_LONGEST_OUTPUT = 200
_LONGEST_QUESTION = 400
_SHORT_MESSAGE = 200  # One such as "yes, the second" means nothing without what it answers.
_REDACTED_AT_MOST = 20_000
_LINES_AROUND = 2
_MOST_LINES_ALIGNED = 6000
_SECONDS_FOR_DIFFS = 4


class TurnCall(NamedTuple):
    text: str
    outcome: str
    last_lines: str
    is_command: bool
    rule_ids: Sequence[str] = ()  # The judged rules that hold for this agent, in this place.


class FileDiff(NamedTuple):
    root: str
    file: diff.File  # Its path starts at the root.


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
    is_judged: bool = False


_START = Note("turn-start", _Start)
_CALLS = Note("turn-calls", _Logged)
_BEFORE = Note("turn-before", _Before)
UNFINISHED = Note("turn-call", _Logged)


def start_turn(session: Session) -> None:
    _START.set(session, _Start(time.time_ns()))


def claim_judging(session: Session) -> bool:
    """Returns True only once a turn."""
    start = _START.get(session) or _Start(0)
    _START.set(session, start._replace(is_judged=True))
    return not start.is_judged


def note_call(
    session: Session, call: ToolCall, call_id: str, agent: str, rule_ids: Sequence[str], roots: Iterable[str]
) -> None:
    """The worktree is noted before the turn first works in it, which keeps the user's changes out."""
    logged = _Logged(time.time_ns(), call_id, turn_call(call, CallResult("unfinished"), agent, rule_ids))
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
        if not before or before.at < _started(session):
            before = _Before(logged.at, worktree.take_snapshot(root))
        snapshot = Snapshot(*before.snapshot)
        if snapshot.head is None:  # Without git, only the files that calls name can be followed.
            named = [path for path in edited if is_inside(path, root) and path not in snapshot.files]
            snapshot.files.update(worktree.states_of(named))
        _BEFORE.set(session, _Before(before.at, snapshot), root)


def note_result(session: Session, call_id: str, result: CallResult) -> None:
    if logged := UNFINISHED.take(session, call_id):
        call = TurnCall(*logged.call)
        last_lines = _last_lines(result) if call.is_command else ""
        call = call._replace(outcome=result.outcome, last_lines=last_lines)
        _CALLS.add(session, logged._replace(call=call))
        if result.outcome == "running":
            UNFINISHED.set(session, logged, call_id)


def current_turn(session: Session, messages: Sequence[str], reply: str) -> Turn:
    """Of a vast change, the files that there is no time to compare are left out."""
    deadline = time.monotonic() + _SECONDS_FOR_DIFFS
    started = _started(session)
    logged = [each for each in _CALLS.added(session) if each.at >= started]
    calls = {(each.at, each.call_id): TurnCall(*each.call) for each in logged}
    diffs = []
    for snapshot in (Snapshot(*before.snapshot) for before in _BEFORE.all(session) if before.at >= started):
        for change in worktree.changes_since(snapshot):
            # In a file that was already changed, the lines around may be the user's own unfinished work.
            around = 0 if change.path in snapshot.files else _LINES_AROUND
            diffs.append(file_diff(snapshot.root, change.path, change.old, change.new, around))
            if time.monotonic() > deadline:
                break
    return Turn(messages[-MESSAGES_SHOWN:], list(calls.values()), diffs, reply)


def turn_call(call: ToolCall, result: CallResult, agent: str, rule_ids: Sequence[str]) -> TurnCall:
    text = one_line(redact(call.summary()[:_REDACTED_AT_MOST]).replace("\n", " ⏎ "))
    text = cut_middle(f"[{agent}] {text}" if agent else text, _LONGEST_CALL)
    is_command = bool(call.command)
    return TurnCall(text, result.outcome, _last_lines(result) if is_command else "", is_command, rule_ids)


def turn_message(text: str, previous: str) -> str:
    if previous and len(text) < _SHORT_MESSAGE:
        return f"Agent: …{redact(previous)[-_LONGEST_QUESTION:]}\nUser: {text}"
    return f"User: {text}"


def file_diff(
    root: str, path: str, old: str | None, new: str | None, around: int = _LINES_AROUND
) -> FileDiff:
    """`old` or `new` is None where the file does not exist."""
    old_lines = (old or "").splitlines()
    new_lines = (new or "").splitlines()
    if len(old_lines) + len(new_lines) > _MOST_LINES_ALIGNED:  # Aligning them can take quadratic time.
        shared = Counter(old_lines) & Counter(new_lines)
        old_lines = list((Counter(old_lines) - shared).elements())
        new_lines = list((Counter(new_lines) - shared).elements())
    patch = difflib.unified_diff(old_lines, new_lines, n=around, lineterm="")
    hunks = diff.hunks_of("\n".join(list(patch)[2:]))
    path = path.removeprefix(f"{root}/")
    status = "A" if old is None else "D" if new is None else "M"
    return FileDiff(root, diff.File(path, path, status, hunks))


def cut_middle(text: str, limit: int) -> str:
    half = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[-half:]}"


def _last_lines(result: CallResult) -> str:
    plain = re.sub(r"\x1b\[[0-9;]*m", "", result.output[-_REDACTED_AT_MOST:])
    return one_line(redact(plain))[-_LONGEST_OUTPUT:]


def _started(session: Session) -> int:
    start = _START.get(session)
    return start.at if start else 0
