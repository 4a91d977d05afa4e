"""The model's replies: its rules take the place of the detector's, and are announced once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...context import Context
from ...errors import StoreError
from ...history import sweep
from ...review.intake import Taken
from ...store.lifecycle import CONFIDENT
from ...store.records import Record
from ...store.scope import scope_of
from ...store.sessions import NOTED
from ..capturing import Origin, describe_taken, may_be_passed_on, note_heard
from ..live_rules import offer_to_retire, repeat_rule
from . import handover, usage
from .answer import Answer, parse, read_answer
from .question import Exchange
from .replacing import replace_captures, undecided
from .suggestions import to_records


def take_replies(context: Context, replies: Sequence[dict[str, Any]]) -> None:
    """Each has its `ticket`, and `text` and `usage` or the host's `error`."""
    for reply in replies:
        parsed = parse(reply.get("text") or "")
        problem = reply.get("error") or ("" if parsed else "its answer was not a JSON object")
        with suppress(StoreError):
            usage.note_reply(context.store, reply.get("usage") or {}, problem)
        if reply["ticket"]["kind"] == "prompt":
            context.messages += filter(None, [_take_answer(context, reply["ticket"], parsed)])


def _take_answer(context: Context, ticket: dict[str, Any], parsed: dict[str, Any]) -> str:
    """Returns the line for the user."""
    exchange, to_keep = Exchange(**ticket["exchange"]), "to_keep" in ticket
    answer = read_answer(parsed, exchange, to_keep=to_keep)
    held = handover.take_notice(context, ticket["key"])
    try:
        with context.store.transaction() as transaction:
            if (captures := undecided(transaction, ticket.get("captures", ()))) is None:
                return ""
            if not answer or (to_keep and not answer.rules):
                return held
            fresh = _records(context, ticket, exchange, answer, captures)
            outdone = [r for r in captures if not answer.is_empty or r["confidence"] < CONFIDENT]
            taken = replace_captures(transaction, outdone, fresh, answer, ticket.get("counted", ()))
    except StoreError:
        return held
    sweep.pass_over(context.store, [sweep.fingerprint_of(exchange.user)])
    lines = [held if answer.is_empty else ""]
    if not ticket.get("spoke_of_rules"):
        lines += [repeat_rule(context, rule_id) for rule_id in answer.repeats]
        lines += [offer_to_retire(context, rule_id) for rule_id in answer.retires]
    if taken:
        _tell_session(context, captures, taken)
        # If the detector's notice could not wait for us, /keep will show the better words.
        if not to_keep and (held or len(taken) > ticket.get("announced", 0)):
            lines.append(describe_taken(context.store, taken))
    return " ".join(filter(None, lines))


def _records(
    context: Context, ticket: dict[str, Any], exchange: Exchange, answer: Answer, captures: Sequence[Record]
) -> list[Record]:
    for rule in answer.rules:
        rule.agent = rule.agent or ticket.get("subagent") or None
    source = "rejection" if exchange.refused else "typed"
    origin = Origin(source, ticket["channel"], context.project, exchange.user)
    return to_records(context.store, answer, origin, scope_of(context.project), captures)


def _tell_session(context: Context, captures: Sequence[Record], taken: Sequence[Taken]) -> None:
    context.note_write()
    note_heard(context, [(result.record["id"], result.record, True) for result in taken])
    # Until a review, subagents get the user's own words, as they would have, and never the model's.
    for capture, result in zip(filter(may_be_passed_on, captures), taken):
        note = {"id": result.record["id"], "at": 0, "announced": False, "typed": True}
        context.session.add(NOTED, {**note, "words": capture["correction"]})
