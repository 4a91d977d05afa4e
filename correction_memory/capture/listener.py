"""The listener: a model reads a message, and its rules take the place of the detector's captures."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, OnErrorOmit

from ..ask import ask, is_ignored
from ..context import Context
from ..errors import InvalidInputError, StoreError
from ..guard.call import GuardError
from ..guard.kinds import read_guards
from ..match.relevance import Search
from ..review.intake import Upserted, checked_paths, find_twin, upsert
from ..store.contexts import Purged
from ..store.lifecycle import CONFIDENT
from ..store.records import Record, changed
from ..store.scope import holds_everywhere, holds_in
from ..store.sessions import NOTED, Noted
from ..store.store import Store
from ..store.transaction import Transaction
from ..text import files
from ..text.display import quoted
from ..text.own_words import own_words
from ..text.terms import digest, normalise
from . import capturing
from .capturing import LISTENER, Origin
from .exchange import MOST_LIVE_RULES, Answer, Exchange, Reading, Worded, read_answer, short_line
from .extract import Candidate
from .hear import Job

SET_ASIDE = "the listener heard no rule"
_TO_KEEP = "The person has asked to keep this message as a rule, so word the rule that it implies."
_COMMAND_SECONDS = 8  # A host ends a hook after 20, and the command may have waited for the listener too.
_MOST_GUARDS = 5
_MOST_COMPARED = 200


class _Groups(BaseModel):
    same: list[OnErrorOmit[list[int]]]


def exchange_of(
    context: Context, text: str, agent: str = "", calls: Sequence[str] = (), refused: str = ""
) -> Exchange:
    """Return the exchange with the live rules that hold here, or with the nearest if there are many."""
    settings = context.store.settings
    agent = "" if is_ignored(settings, agent) else agent
    calls = [call for call in calls if not is_ignored(settings, call)]
    refused = "" if is_ignored(settings, refused) else refused
    live = [rule for rule in capturing.rules_here(context) if not is_ignored(settings, rule["correction"])]
    if len(live) > MOST_LIVE_RULES:
        bare = Exchange.of(text, agent, calls, refused)
        search = Search(context.store.layout, context.store.index())
        by_user = search.scores(bare.user)
        by_agent = search.scores(bare.agents_text())
        live.sort(key=lambda r: (-2 * by_user.get(r["id"], 0) - by_agent.get(r["id"], 0), -r["said"]))
    return Exchange.of(text, agent, calls, refused, [(rule["id"], rule["correction"]) for rule in live])


def consult(context: Context, exchange: Exchange, *, to_keep: bool = False) -> Reading | None:
    if to_keep:
        answer = ask(context, "listen", exchange.data(), Answer, seconds=_COMMAND_SECONDS, note=_TO_KEEP)
    else:
        answer = ask(context, "listen", exchange.data(), Answer)
    return read_answer(answer, exchange, to_keep=to_keep)


def apply_reading(context: Context, job: Job, reading: Reading | None, held: str) -> str:
    """Store what the model read, and return the line for the user.

    `held` is the detector's notice, if the user has not seen it. With no reading, the detector's stands.
    """
    store = context.store
    origin = Origin("rejection" if job.refused else "typed", job.channel, context.project, job.text)
    try:
        with store.transaction() as transaction:
            captures = undecided(transaction, job.captures)
            if captures is None:
                return ""
            if not reading or (reading.is_empty and any(map(_is_insisted_on, captures))):
                return held
            fresh = to_records(store, reading, origin, captures, job.subagent)
            taken = replace_captures(transaction, captures, fresh, reading, job.counted)
            mark_as_read(store, [job.text])
    except StoreError:
        return held
    was_announced = bool(job.announced and not held)
    lines = []
    if reading.is_empty and captures and was_announced:
        wording = quoted(captures[0]["correction"], 60)
        lines.append(f"{wording} seems to be for this task only, and was set aside. /keep TEXT keeps a rule.")
    elif reading.is_empty and not captures:
        lines.append(held)
    repeated = [rule_id for rule_id in dict.fromkeys(reading.repeats) if rule_id not in job.counted]
    lines += [capturing.repeat_rule(context, rule_id) for rule_id in repeated]
    lines += [_offer_to_retire(store, rule_id) for rule_id in dict.fromkeys(reading.retires)]
    if taken:
        _note_taken(context, captures, taken)
        # Once the detector's notice is out, /keep shows the better words.
        if not was_announced or len(taken) > job.announced:
            lines.append(capturing.describe_taken(context, taken))
    return " ".join(filter(None, lines))


def paraphrases(context: Context, records: Sequence[Record]) -> list[list[str]]:
    """Return the ids of this project's records that a model takes for one rule, in groups."""
    here = context.project
    ours = [r for r in records if holds_in(r, here) and r["said_in"] in (None, here and here.path)]
    ours = [record for record in ours if not is_ignored(context.store.settings, record["correction"])]
    del ours[_MOST_COMPARED:]
    if len(ours) < 2:
        return []
    wordings = {number: short_line(record["correction"]) for number, record in enumerate(ours, 1)}

    def is_useful(answer: _Groups) -> bool:
        return not answer.same or any(len(wordings.keys() & group) > 1 for group in answer.same)

    seconds = _COMMAND_SECONDS if context.host else 60
    answer = ask(context, "same", wordings, _Groups, seconds=seconds, is_useful=is_useful)
    ids = {number: record["id"] for number, record in enumerate(ours, 1)}
    groups = [[ids.pop(n) for n in group if n in ids] for group in answer.same] if answer else []
    return [group for group in groups if len(group) > 1]


def undecided(transaction: Transaction, ids: Sequence[str]) -> list[Record] | None:
    """Return the captures, or None if the user has kept, rejected or purged one meanwhile."""
    pending = [record for record in map(transaction.get, ids) if record and record["status"] == "pending"]
    return pending if len(pending) == len(ids) else None


def replace_captures(
    transaction: Transaction,
    captures: Sequence[Record],
    fresh: Sequence[Record],
    reading: Reading,
    counted: Collection[str] = (),
) -> list[Upserted]:
    """`counted` are earlier records that this message has already been counted for."""
    left = []
    for capture in captures:
        if not reading.accounts_for(capture["correction"]):
            left.append(Upserted("new", capture))
        elif not reading.is_empty:
            transaction.delete(capture["id"])
        elif not _is_insisted_on(capture):
            transaction.put(changed(capture, status="rejected", rejection_reason=SET_ASIDE))
    purged = Purged(transaction.store.layout)
    taken = []
    for record in fresh:
        twin = find_twin(transaction, record)
        if twin and twin["id"] in counted:
            taken.append(Upserted("counted", twin))
        elif not purged.holds(record["context"]):
            taken.append(upsert(transaction, record))
    return taken + left


def to_records(
    store: Store, reading: Reading, origin: Origin, captures: Sequence[Record], subagent: str = ""
) -> list[Record]:
    """Return the model's rules as records: pending, with their guards off, whatever it said."""
    capture = captures[0] if len(captures) == len(reading.rules) == 1 else None
    return [_to_record(store, rule, origin, capture, subagent) for rule in reading.rules]


def mark_as_read(store: Store, texts: Sequence[str]) -> None:
    """Record that a model has read these messages, so that no scan asks about them again."""
    lines = "".join(f"{fingerprint(text)}\n" for text in texts)
    with suppress(OSError):
        files.append(_read_messages_path(store), lines.encode(), durable=False)


def read_messages(store: Store) -> set[str]:
    return set(files.read(_read_messages_path(store)).decode(errors="replace").split())


def fingerprint(text: str) -> str:
    return digest("listened", normalise(own_words(text)))


def _read_messages_path(store: Store) -> str:
    return os.path.join(store.layout.state, "listened")


def _is_insisted_on(capture: Record) -> bool:
    """The user's own `patterns` found it, or they said it more than once."""
    return capture["pattern"] == "custom" or capture["count"] > 1


def _to_record(store: Store, rule: Worded, origin: Origin, capture: Record | None, subagent: str) -> Record:
    agent = rule.agent or subagent or None
    personal = rule.scope == "everywhere"
    target = "preference" if personal else "memory"
    if agent:
        target = "agent"
    skill = None
    if capture and (capture["agent"] or capture["skill"]):  # The detector knows the user's own by name.
        agent = capture["agent"]
        skill = capture["skill"]
        target = capture["target"]
    if capture and not rule.scope:
        personal = holds_everywhere(capture)
    candidate = Candidate(
        LISTENER, CONFIDENT, rule.correction or "", rule.issue or "", agent, target, skill, personal
    )
    suggested: dict[str, Any] = {}
    with suppress(InvalidInputError):
        suggested["paths"] = checked_paths(rule.paths or [], origin.project)
    with suppress(GuardError):
        guards = (rule.guards or [])[:_MOST_GUARDS]
        suggested["guards_off"] = read_guards([{**guard, "level": "ask"} for guard in guards])
    return changed(capturing.to_record(store, candidate, origin), **suggested)


def _offer_to_retire(store: Store, rule_id: str) -> str:
    if not (rule := store.index().rule(rule_id)):
        return ""
    return f"Your rule {quoted(rule['correction'], 80)} still holds. To retire it: /reflect retire {rule_id}"


def _note_taken(context: Context, captures: Sequence[Record], taken: Sequence[Upserted]) -> None:
    capturing.note_heard(context, [(result.record["id"], result.record, True) for result in taken])
    # Until a review, subagents get the user's own words, as they would have, and never the model's.
    for capture, result in zip(filter(capturing.may_be_passed_on, captures), taken):
        NOTED.add(context.session, Noted(result.record["id"], is_typed=True, words=capture["correction"]))
