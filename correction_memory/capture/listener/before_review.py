"""The listener before a review: it reads in batches what a scan or the sweep found, and finds paraphrases."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from ...context import Context
from ...history import sweep
from ...history.past import History
from ...history.sweep_proposals import read_again
from ...review.flags import is_listing, parse_flags
from ...review.paraphrases import note_paraphrases
from ...review.queue import split_by_place
from ...store.contexts import with_contexts
from ...store.lifecycle import CONFIDENT
from ...store.records import Record, changed
from ...store.scope import scope_of
from ...store.sessions import Session
from ...store.transaction import Transaction
from ..capturing import LISTENER, Origin
from .answer import read_answer, read_groups
from .privacy import is_ignored
from .question import Exchange, batches, paraphrase_question
from .replacing import replace_captures, undecided
from .suggestions import to_records

_MOST_BATCHES = 4
_MOST_SCANNED = 40


def review_questions(context: Context, arguments: str) -> list[dict[str, Any]]:
    arguments = arguments.strip()
    if not is_listing(arguments):
        return []
    store = context.store
    waiting = (record for record in store.read().newest_first() if store.status(record) == "pending")
    pending = [record for part in split_by_place(waiting, context.project) for record in part]
    if parse_flags(arguments).dedupe and len(pending) > 1:
        prompt, count = paraphrase_question([record["correction"] for record in pending])
        return [{"prompt": prompt, "ticket": {"kind": "same", "ids": [r["id"] for r in pending[:count]]}}]
    return [] if arguments else [*_batched(_scanned(context, pending)), *_batched(_swept(context))]


def take_review_answers(context: Context, answers: Sequence[tuple[dict[str, Any], dict[str, Any]]]) -> None:
    """Each is a ticket, and what was parsed of the answer."""
    swept, of = [], 0
    for ticket, parsed in answers:
        if ticket["kind"] == "same":
            if (groups := read_groups(parsed, ticket["ids"])) is not None:
                note_paraphrases(context.store.layout, groups)
            continue
        with context.store.transaction() as transaction:
            for number, item in enumerate(ticket["items"], 1):
                if _take_item(context, transaction, item, parsed.get(str(number))) and "mark" in item:
                    swept.append(item["mark"])
                    of = ticket["of"]
    # Swept prompts that got no usable answer are left to the session's own model.
    sweep.pass_over(context.store, swept)
    if swept and len(swept) == of and (history := _history(context)):
        sweep.settle(context.store, history, [])


def _batched(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    questions, rest = [], items
    for prompt, count in islice(batches([Exchange(**item["exchange"]) for item in items]), _MOST_BATCHES):
        ticket = {"kind": "batch", "items": rest[:count], "of": len(items)}
        questions.append({"prompt": prompt, "ticket": ticket})
        rest = rest[count:]
    return questions


def _scanned(context: Context, pending: list[Record]) -> list[dict[str, Any]]:
    unread = [record for record in pending if record["source"] == "scan" and record["pattern"] != LISTENER]
    by_prompt: dict[str, list[Record]] = {}
    for record in with_contexts(context.store.layout, unread):
        by_prompt.setdefault(record["context"] or record["correction"], []).append(record)
    return [
        {
            "exchange": {"user": "", **Exchange.of(text).data()},
            "captures": [record["id"] for record in found],
            "channel": found[0]["session_channel"],
            "place": {"project": found[0]["project"], "repository": found[0]["repository"]},
        }
        for text, found in islice(by_prompt.items(), _MOST_SCANNED)
        if not is_ignored(context.store, text)
    ]


def _swept(context: Context) -> list[dict[str, Any]]:
    history, notes = _history(context), Session(context.store.layout, "listener-sweep")
    if not history or not sweep.sweep(context.store, history, notes):
        return []
    offered = notes.take(sweep.OFFERED_NOTE) or {"prompts": [], "marks": []}
    prompts = read_again(history, offered["prompts"])
    return [
        {
            "exchange": Exchange.of(prompt.text, prompt.previous, refused=prompt.refused).data(),
            "mark": mark,
            "channel": prompt.channel,
            "place": scope_of(prompt.project),
        }
        for place, mark in zip(offered["prompts"], offered["marks"])
        if (prompt := prompts.get(place["key"])) and not is_ignored(context.store, prompt.text)
    ]


def _history(context: Context) -> History | None:
    return next((history for history in context.histories(context.host) if not history.is_slow), None)


def _take_item(context: Context, transaction: Transaction, item: dict[str, Any], parsed: object) -> bool:
    """False if the answer was of no use."""
    exchange = Exchange(**item["exchange"])
    captures = undecided(transaction, item.get("captures", ()))
    if not (answer := read_answer(parsed, exchange)) or captures is None:
        return False
    origin = Origin("scan", item["channel"], None, exchange.user)
    fresh = to_records(context.store, answer, origin, item["place"], captures)
    if first := next(iter(captures), None):
        said = {"ts": first["ts"], "renewed_at": first["renewed_at"], "count": first["count"]}
        fresh = [changed(record, **said) for record in fresh]
    for record in captures:
        if answer.is_empty and (record["confidence"] >= CONFIDENT or record["count"] > 1):
            transaction.put(changed(record, pattern=LISTENER))  # It stays, and is not read again.
        else:
            replace_captures(transaction, [record], [], answer)
    replace_captures(transaction, [], fresh, answer)
    return True
