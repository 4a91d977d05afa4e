"""`keep`, which approves what was just noted or keeps a rule in the user's words."""

import re
from dataclasses import replace
from typing import Optional

from ..errors import InvalidInputError
from ..history.written import is_directive
from ..match.stance import Stance
from ..review.conversation import Conversation
from ..review.decide import Batch, Outcome
from ..review.grammar import Clause, Name, unknown_keep_option
from ..review.intake import amended_wording, evident_project, rule_amended_by, upsert
from ..review.wording import reach, stands_alone
from ..store import records
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.scope import scope_of
from ..store.sessions import LAST_HEARD, NOTED, LastHeard, Noted, Session
from ..text.display import quoted
from ..text.terms import text_key
from ..text.times import to_seconds
from .decide import consequences, decision_of, decisions_of, follow_ups, new_guards
from .guard import with_guards
from .listen import word_last_message
from .reply import Reply

_PROPOSAL_SECONDS = 900
_MOST_OFFERED = 3
_FEW_WORDS = 5
# A few words that open or end like this say something about the rule, and are not one.
_REMARK = re.compile(
    r"(?i)^(?:for|in|on|with|without|across|as|except|but|not|until|unless|the)\b"
    r"|\bexcept\b|\b(?:everywhere|pinned|guarded)$"
)


def run_keep(conversation: Conversation, clause: Clause) -> Reply:
    if not (clause.text or clause.names or conversation.in_terminal):
        _word_if_unclear(conversation)
    before = conversation.snapshot.records
    meant = conversation.find(clause.names, "approve") if clause.names else just_noted(conversation)
    waiting = _pending(meant)
    if clause.text:
        old = meant[0] if clause.names else _reworded_by(conversation, clause.text, waiting)
        _check_wording(conversation, clause, rewords=old, has_capture=bool(waiting))
        outcomes = _approve(conversation, clause, [old]) if old else [_keep_new(conversation, clause)]
    elif not meant:
        return Reply(_nothing_noted(conversation), data=[])
    elif waiting or clause.names or clause.options:
        if not (clear := [record for record in waiting or meant if stands_alone(record["correction"])]):
            raise _needs_words(meant[0]["correction"])
        outcomes = _approve(conversation, clause, clear)
    else:
        holds = reach(meant[0], conversation.store.settings)
        return Reply(f"Already kept: {quoted(meant[0]['correction'])} {holds}.")
    kept = [outcome.record for outcome in outcomes]
    note_shown(conversation.context.session, kept)
    lines = [_confirmation(conversation, outcome, before) for outcome in outcomes]
    for record in _pending([conversation.snapshot.records[record["id"]] for record in waiting]):
        if stands_alone(record["correction"]):
            lines.append(
                f"{quoted(record['correction'], 60)} is still waiting: `/keep {record['id']}` keeps it too."
            )
    guards = new_guards(conversation, outcomes, before, were_wanted="guarded" in clause.options)
    if len(guards.offers) == 1 and not conversation.in_terminal and "guarded" not in clause.options:
        guards.offers = [guards.offers[0]._replace(command="/keep guarded")]
    reply = Reply("\n".join(lines), data=conversation.as_json(kept))
    return reply + follow_ups(conversation, outcomes, before) + guards


def _word_if_unclear(conversation: Conversation) -> None:
    noted = just_noted(conversation)
    if not any(record["status"] != "pending" or stands_alone(record["correction"]) for record in noted):
        word_last_message(conversation.context, [record["id"] for record in noted])
        conversation.reload()


def just_noted(conversation: Conversation) -> list[Record]:
    """Returns what this session has just put before the user, which is all that `keep` may take unasked."""
    session = conversation.context.session
    notes = NOTED.added(session)
    heard = LAST_HEARD.get(session) or LastHeard()
    latest = [note for note in notes if note.id in heard.ids]
    earlier = [note for note in notes if note.id in heard.earlier and note.is_announced]
    announced = _records(conversation, [note for note in latest if note.is_announced])
    return announced or _records(conversation, latest) or _pending(_records(conversation, earlier))


def _records(conversation: Conversation, notes: list[Noted]) -> list[Record]:
    """A capture that was parked may since have been folded into the one that it repeats."""
    stored = conversation.snapshot.records
    found = {}
    for note in notes:
        twins = (r for r in _pending(list(stored.values())) if text_key(r["correction"]) == note.key)
        record = stored.get(note.id) or next(twins, None)
        if record and record["status"] in ("pending", *LIVE) and conversation.can_show(record):
            found[record["id"]] = record
    return list(found.values())


def _noted_earlier(conversation: Conversation) -> list[Record]:
    return _pending(_records(conversation, NOTED.added(conversation.context.session)[:-20:-1]))


def note_shown(session: Session, kept: list[Record]) -> None:
    """Notes what the user was just shown, so that `/keep` or `/keep guarded` can follow."""
    LAST_HEARD.set(session, LastHeard([record["id"] for record in kept]))
    for record in kept:
        NOTED.add(session, Noted(record["id"], is_announced=True))


def _reworded_by(conversation: Conversation, wording: str, waiting: list[Record]) -> Optional[Record]:
    """A wording replaces only a capture that says too little, or that it mostly repeats."""
    if len(waiting) == 1 and not stands_alone(waiting[0]["correction"]):
        return waiting[0]
    terms = Stance(wording).strong

    def overlap(record: Record) -> float:
        theirs = Stance(record["correction"]).strong
        size = min(len(terms), len(theirs)) if waiting else len(theirs)
        return len(terms & theirs) / max(1, size)

    best = max(waiting or _noted_earlier(conversation), key=overlap, default=None)
    return best if best and overlap(best) > 0.5 else None


def _check_wording(
    conversation: Conversation, clause: Clause, rewords: Optional[Record], has_capture: bool
) -> None:
    """A few bare words that tell nobody to do anything may be a remark, or an option that was misspelt."""
    text = clause.text
    if not stands_alone(text):
        raise _needs_words(text)
    is_few = text.isascii() and len(text.split()) <= _FEW_WORDS
    if clause.is_plain_text or not is_few or any(map(is_directive, (text, *text.split(", ")))):
        return
    if _REMARK.search(text) or (has_capture and not rewords and len(text.split()) < 3):
        raise unknown_keep_option(text)


def _needs_words(wording: str) -> InvalidInputError:
    return InvalidInputError(
        f"{quoted(wording, 60)} would mean nothing to an agent that was not there. "
        "Say what it refers to: `/keep TEXT`."
    )


def _approve(conversation: Conversation, clause: Clause, found: list[Record]) -> list[Outcome]:
    approval = replace(clause, verb="approve", names=[Name("id", record["id"]) for record in found])
    return conversation.decide(decisions_of(conversation, [approval]))


def _keep_new(conversation: Conversation, clause: Clause) -> Outcome:
    context = conversation.context
    project = evident_project(context) if conversation.in_terminal else context.project
    fields = {"source": "order", "session_channel": context.channel, "target": "memory", "kept": True}
    record = records.new_record(clause.text, context.store.now(), **fields, **scope_of(project))
    decision = decision_of(replace(clause, text=""), [record["id"]])
    record = conversation.adjusted(record, decision)
    rules = conversation.shown(conversation.live_rules())
    is_narrowed = record["paths"] or record["agent"] or decision.retire
    if not is_narrowed and (rule := rule_amended_by(rules, record)):
        return _approve(conversation, replace(clause, text=amended_wording(rule, clause.text)), [rule])[0]
    if "guarded" in clause.options:
        [decision] = with_guards(conversation, [decision], clause, record)
    with context.store.transaction("keep") as transaction:
        result = upsert(transaction, record)
        outcome = Outcome("approve", result.record["id"], result.record, result.opposes)
        if clause.options:
            guard = None if result.record["guards"] else decision.guard
            [outcome] = Batch(conversation, transaction).run(
                [replace(decision, ids=[outcome.asked_id], guard=guard)]
            )
            outcome.opposes = None if outcome.retired else result.opposes
    conversation.reload()
    return outcome


def _confirmation(conversation: Conversation, outcome: Outcome, before: dict[str, Record]) -> str:
    record = outcome.record
    number = conversation.label(record["id"])
    holds = reach(record, conversation.store.settings)
    sentences = [f"Kept {quoted(record['correction'])} as {number}, {holds}."]
    if record["pinned"]:
        sentences.append("It is pinned.")
    if record["id"] != outcome.asked_id:
        sentences.append(f"It replaces {quoted(before[outcome.asked_id]['correction'], 60)}.")
    return "\n".join([" ".join(sentences), *consequences(outcome)])


def _nothing_noted(conversation: Conversation) -> str:
    """What another session's agent proposed is shown here, and kept only by its id."""
    since = conversation.store.now() - _PROPOSAL_SECONDS
    pending = conversation.shown(_pending(conversation.snapshot.newest_first()))
    proposed = [
        record for record in pending if record["source"] == "proposed" and to_seconds(record["ts"]) > since
    ]
    offered = {record["id"]: record for record in [*proposed, *_noted_earlier(conversation)]}
    if not offered:
        return "Nothing in this session is waiting to be kept. `/keep TEXT` keeps a rule in your words."
    lines = ["Nothing was kept, since your last message gave no rule. `/keep TEXT` keeps it in your words."]
    lines += [f"`/keep {key}` keeps {quoted(record['correction'], 60)}" for key, record in offered.items()]
    return "\n".join(lines[: 1 + _MOST_OFFERED])


def _pending(found: list[Record]) -> list[Record]:
    return [record for record in found if record["status"] == "pending"]
