"""Records a live turn for the judge: its calls, and each worktree as it was before them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..project import is_inside
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from ..text.display import one_line, without_colour
from ..text.redact import redact
from . import worktree
from .call import CallResult, GuardError, ToolCall, cut_middle
from .kinds import JUDGE
from .shell.files import files_written
from .watch import Actor, Watch
from .worktree import Snapshot

_LONGEST_CALL = 700
_LONGEST_OUTPUT = 200
_REDACTED_AT_MOST = 20_000
_ELSEWHERE = "(a call that is left out, since it reaches outside this project)"


class TurnCall(NamedTuple):
    text: str
    is_command: bool
    rule_ids: Sequence[str]  # The judged rules that hold for this agent, in this place.
    outcome: str = ""
    last_lines: str = ""


class _Logged(NamedTuple):
    turn: int  # When it began.
    id: str
    call: TurnCall


class _Before(NamedTuple):
    turn: int
    snapshot: Snapshot


_CALLS = Note("turn-calls", _Logged)
_BEFORE = Note("turn-before", _Before)
UNFINISHED = Note("turn-call", _Logged)


def note_call(session: Session, watch: Watch, call: ToolCall, actor: Actor, call_id: str) -> None:
    rules = [entry.rule for entry in watch.of_kind(JUDGE) if actor.is_addressed(entry.rule)]
    places = watch.places.touched(call) if rules else []
    holding = [
        (rule["id"], place.root) for rule in rules for place in places if holds_in(rule, place.project)
    ]
    if not holding:
        return
    turn = watch.conversation.turn.at
    rule_ids = [rule["id"] for rule in rules if watch.places.stays_in(call, partial(holds_in, rule))]
    made = turn_call(call, CallResult("unfinished"), actor.name if actor.key else "", rule_ids)
    if not rule_ids:
        made = call_elsewhere([rule_id for rule_id, _ in holding])
    logged = _Logged(turn, os.urandom(4).hex(), made)  # A host may give a repeated call the same id.
    _CALLS.add(session, logged)
    UNFINISHED.set(session, logged, call_id)
    if call.command or call.edits or call.tool.startswith("mcp__"):
        for root in {root for _, root in holding}:
            _note_worktree(session, turn, root, call)


def note_result(session: Session, call_id: str, result: CallResult) -> None:
    read = UNFINISHED.get if result.outcome == "running" else UNFINISHED.take
    if logged := read(session, call_id):
        _CALLS.add(session, logged._replace(call=_with_result(TurnCall(*logged.call), result)))


def calls_of(session: Session, turn: int) -> list[TurnCall]:
    latest = {each.id: TurnCall(*each.call) for each in _CALLS.added(session) if each.turn == turn}
    return list(latest.values())


def snapshots_of(session: Session, turn: int) -> list[Snapshot]:
    return [Snapshot(*before.snapshot) for before in _BEFORE.all(session) if before.turn == turn]


def _note_worktree(session: Session, turn: int, root: str, call: ToolCall) -> None:
    """Notes it before the turn first works in it, which keeps the user's changes out."""
    before = _BEFORE.get(session, root)
    snapshot = Snapshot(*before.snapshot) if before and before.turn == turn else worktree.take_snapshot(root)
    if snapshot.head is None:  # Without git, only the files that calls name can be followed.
        with suppress(GuardError):
            edited = {os.path.realpath(edit.path) for edit in call.once(files_written)} - set(snapshot.files)
            snapshot.files.update(worktree.states_of([path for path in edited if is_inside(path, root)]))
    _BEFORE.set(session, _Before(turn, snapshot), root)


def turn_call(call: ToolCall, result: CallResult, agent: str, rule_ids: Sequence[str]) -> TurnCall:
    text = one_line(redact(call.summary()[:_REDACTED_AT_MOST]).replace("\n", " ⏎ "))
    text = cut_middle(f"[{agent}] {text}" if agent else text, _LONGEST_CALL)
    return _with_result(TurnCall(text, bool(call.command), rule_ids), result)


def call_elsewhere(rule_ids: Sequence[str]) -> TurnCall:
    """Stands in for a call whose words and output are another project's. It may still change files here."""
    return TurnCall(_ELSEWHERE, False, rule_ids, "unfinished")


def _with_result(call: TurnCall, result: CallResult) -> TurnCall:
    output = without_colour(result.output[-_REDACTED_AT_MOST:]) if call.is_command else ""
    return call._replace(outcome=result.outcome, last_lines=one_line(redact(output))[-_LONGEST_OUTPUT:])
