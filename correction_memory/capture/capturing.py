"""Turns the detector's candidates into stored records, and a line for the user."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..ask import is_ignored
from ..context import Context, Said
from ..errors import StoreError
from ..match.similarity import broken_by
from ..match.stance import Stance
from ..project import Project
from ..review.intake import PROPOSAL_CONFIDENCE, Upserted, rule_amended_by, upsert
from ..review.wording import around, reach, stands_alone, where, who
from ..store import lifecycle, records
from ..store.lifecycle import LIVE, said_again
from ..store.numbers import rule_numbers
from ..store.records import Record, Rule
from ..store.scope import holds_in, scope_of
from ..store.sessions import LAST_HEARD, NOTED, LastHeard, Noted
from ..store.snapshot import park
from ..store.store import Store
from ..text.display import MAX_TEXT, inert, quoted
from ..text.own_words import own_words
from ..text.redact import redact
from ..text.terms import text_key
from .extract import Candidate
from .hear import Captured
from .sentences import Shape, split_sentences

LISTENER = "listener"  # The `pattern` of a record that the host's model has read.

_LOCK_WAIT_SECONDS = 1


class Origin(NamedTuple):
    """Where some words were said."""

    source: str  # typed, rejection, scan or proposed.
    channel: str
    project: Project | None
    text: str


def to_record(store: Store, candidate: Candidate, origin: Origin) -> Record:
    typed = origin.source == "typed"
    may_go_live = typed and stands_alone(candidate.correction)
    ordered = candidate.ordered and may_go_live
    sure = candidate.confidence >= lifecycle.AUTO_STORE_CONFIDENCE
    return records.new_record(
        candidate.correction,
        store.now(),
        issue=records.clipped(candidate.issue),
        context=_context(store, origin.text, candidate),
        status="approved" if ordered else "pending",
        kept=ordered and candidate.for_good,
        source="order" if ordered else origin.source,
        session_channel=origin.channel[: records.MAX_NAME],
        agent=candidate.agent[: records.MAX_NAME] if candidate.agent else None,
        target=candidate.target,
        skill=candidate.skill,
        pattern=candidate.pattern,
        confidence=round(candidate.confidence, 3),
        auto_stored=store.settings.auto_store and may_go_live and sure and not ordered,
        said_in=origin.project.path if origin.project and candidate.personal else None,
        **scope_of(None if candidate.personal else origin.project),
    )


def _context(store: Store, text: str, candidate: Candidate) -> str:
    """Pastes and code are not the user's words, and are not kept. Nor is what `ignore_patterns` finds."""
    words = own_words(text)
    if is_ignored(store.settings, words):
        words = " ".join(
            typed for typed, _ in split_sentences(words) if not is_ignored(store.settings, typed)
        )
    if not words or is_ignored(store.settings, words):
        words = candidate.correction
    return words if len(words) <= MAX_TEXT else around(redact(words), candidate.correction, MAX_TEXT - 6)


def capture(context: Context, said: Said, candidates: Sequence[Candidate]) -> Captured:
    """Store what the detector heard in a message."""
    if said.author == "driver":
        return _queue_order(context, said, candidates[0]) if candidates else Captured()
    store = context.store
    broken, candidates = _without_repeat(context, candidates or _as_exception(context, said))
    captured = Captured(repeat=repeat_rule(context, broken), counted=[broken]) if broken else Captured()
    if not candidates:
        return captured
    origin = Origin("rejection" if said.refused else "typed", context.channel, context.project, said.text)
    fresh = [to_record(store, _with_refusal(candidate, said), origin) for candidate in candidates]
    try:
        taken = _store_or_park(context, fresh)
    except OSError as error:
        context.fault(f"Cannot write to {store.layout.state}: {error.strerror}.")
        if fresh[0]["confidence"] < lifecycle.CONFIDENT:
            return captured
        wording = quoted(fresh[0]["correction"], 60)
        return captured._replace(notice=f"Could not note {wording}: the store cannot be written.")
    heard = list(zip(taken, fresh))
    announced = [result for result, record in heard if _deserves_notice(result, record)]
    note_heard(context, [(result.record["id"], record, result in announced) for result, record in heard])
    return captured._replace(
        notice=describe_taken(context, announced),
        note=_model_note(taken[0].record) if fresh[0]["source"] == "order" else "",
        new=[result.record["id"] for result in taken if result.kind == "new"],
        counted=[*captured.counted, *(result.record["id"] for result in taken if result.kind != "new")],
        announced=len(announced),
        is_live=any(r.record["status"] != "pending" or r.record["auto_stored"] for r in taken),
    )


def _as_exception(context: Context, said: Said) -> list[Candidate]:
    """Return the message as a candidate if it lifts a live rule's ban for some cases."""
    store = context.store
    if not store.settings.capture or is_ignored(store.settings, said.words):
        return []
    candidate = Candidate("explicit_correction", lifecycle.CONFIDENT, said.words.strip())
    record = to_record(store, candidate, Origin("typed", context.channel, context.project, said.text))
    return [candidate] if rule_amended_by(rules_here(context), record) else []


def _queue_order(context: Context, said: Said, order: Candidate) -> Captured:
    """A program may be passing on the user's words, or its own. So its order is only a proposal."""
    origin = Origin("proposed", context.channel, context.project, said.text)
    record = to_record(context.store, order._replace(confidence=PROPOSAL_CONFIDENCE), origin)
    [taken] = _store_or_park(context, [record])
    wording = quoted(taken.record["correction"], 80)
    if taken.record["status"] != "pending":
        return Captured(f"{wording} is a rule already.")
    notice = (
        f"Queued {wording}. A program drives this session, so it becomes a rule only once you run "
        f"`correction-memory approve {taken.record['id']}` in a terminal."
    )
    return Captured(
        notice, inert(f"Pass this on to the user from correction-memory, and run nothing: {notice}")
    )


def rules_here(context: Context) -> list[Rule]:
    now = context.store.now()
    return [r for r in context.store.index().rules() if r["until"] > now and holds_in(r, context.project)]


def repeat_rule(context: Context, rule_id: str) -> str:
    """Count one repeat. Return the line for the user, or "" if the rule is not live or cannot be written."""
    store = context.store
    try:
        with store.transaction(wait=_LOCK_WAIT_SECONDS) as transaction:
            rule = transaction.get(rule_id)
            if not rule or store.status(rule) not in LIVE:
                return ""
            rule = transaction.put(said_again(rule, store.settings, transaction.now))
    except (StoreError, ImportError):
        return ""
    note_heard(context, [(rule_id, rule, True)])
    line = (
        f"Counted as a repeat of your rule {quoted(rule['correction'], 80)}, now said {rule['count']} times."
    )
    return f"{line} {_offer(context, rule, is_repeat=True)}".rstrip()


def _without_repeat(context: Context, candidates: Sequence[Candidate]) -> tuple[str, list[Candidate]]:
    """Return the id of the live rule that a complaint says was broken, and the candidates that are news."""
    complaints = (c for c in candidates if c.issue and not c.ordered and Shape(c.issue).is_complaint())
    complaint = next(complaints, None)
    if not complaint or not (broken := broken_by(rules_here(context), complaint.issue)):
        return "", list(candidates)
    return broken["id"], [other for other in candidates if other is not complaint or _adds_to(other, broken)]


def _adds_to(complaint: Candidate, rule: Record) -> bool:
    """With ", use pnpm" a complaint only repeats the rule, while with ", use bun" it makes a new one."""
    if complaint.correction.endswith(complaint.issue):
        return False
    said = Stance(complaint.correction)
    known = Stance(rule["correction"])
    return not said.strong <= known.terms or bool(said.wanted & known.forbidden)


def _with_refusal(candidate: Candidate, said: Said) -> Candidate:
    """Feedback on a call is about that call, and for the subagent that made it."""
    candidate = candidate._replace(issue=candidate.issue or said.refused)
    if said.subagent and not candidate.agent:
        return candidate._replace(agent=said.subagent, target="agent")
    return candidate


def note_heard(context: Context, heard: Sequence[tuple[str, Record, bool]]) -> None:
    """Tell `/keep` what one prompt gave: each stored id, what was said, and whether it was announced."""
    LAST_HEARD.set(context.session, LastHeard([record_id for record_id, _, _ in heard]))
    for record_id, said, is_announced in heard:
        note = Noted(record_id, is_announced, may_be_passed_on(said), text_key(said["correction"]))
        NOTED.add(context.session, note)


def _store_or_park(context: Context, fresh: Sequence[Record]) -> list[Upserted]:
    label = "order" if fresh[0]["source"] == "order" else ""
    try:
        with context.store.transaction(label, wait=_LOCK_WAIT_SECONDS) as transaction:
            taken = [upsert(transaction, fresh[0])]
            # A rule of several sentences, said again whole, is one repeat.
            is_whole = text_key(taken[0].record["correction"]) == text_key(fresh[0]["context"])
            return taken + [upsert(transaction, record) for record in fresh[1:] if not is_whole]
    except ImportError:
        context.fetch_packages()
    except StoreError:
        pass
    for record in fresh:
        park(context.store.layout, record)
    context.store.after_write()
    return [Upserted("new", record) for record in fresh]


def may_be_passed_on(record: Record) -> bool:
    """Say whether the session's subagents get it before any review."""
    is_sure = record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT
    is_own = record["pattern"] != LISTENER
    return is_sure and is_own and record["status"] == "pending" and stands_alone(record["correction"])


def _deserves_notice(result: Upserted, record: Record) -> bool:
    return record["confidence"] >= lifecycle.CONFIDENT or result.kind == "renewed" or bool(result.opposes)


def describe_taken(context: Context, announced: Sequence[Upserted]) -> str:
    if not announced:
        return ""
    store = context.store
    first = max(announced, key=lambda result: (bool(result.opposes), result.record["status"] == "pending"))
    record = first.record
    rule = quoted(record["correction"], 80) + (f" and {len(announced) - 1} more" if announced[1:] else "")
    if first.kind == "renewed":
        line = f"Renewed {rule}, now said {record['count']} times, {reach(record, store.settings)}."
    elif record["status"] == "approved":
        number = rule_numbers(store, store.read().records).get(record["id"])
        name = f" as R{number}," if number and not announced[1:] else ""
        line = f"Kept {rule}{name} {reach(record, store.settings)}."
    elif lifecycle.is_auto_stored(record, store.settings):
        line = f"Auto-stored {rule} {reach(record, store.settings)}. /reflect can reject it."
    elif not stands_alone(record["correction"]):
        line = f"Noted {rule}, which another agent would not understand. /keep TEXT keeps it in fuller words."
    else:
        line = f"Noted {rule}, not kept yet. /keep keeps it for {who(record)}, {where(record)}."
    if record["status"] == "approved" and len(announced) == 1:
        offer = _offer(context, record, is_repeat=first.kind == "renewed")
        line = f"{line} {offer}".rstrip()
    if first.opposes:
        line += (
            f" It conflicts with your rule {first.opposes['id']} {quoted(first.opposes['correction'], 60)}."
        )
        if record["status"] != "pending":
            line += f" To retire that one: /reflect retire {first.opposes['id']}"
    return line


def _offer(context: Context, rule: Record, *, is_repeat: bool) -> str:
    """Offer a guard for a live rule, or else the judge if the user had to say it again."""
    from ..review.guarding import guard_offer, judge_offer  # Most captures only wait for review.

    return guard_offer(rule) or (judge_offer(context, rule) if is_repeat else "")


def _model_note(record: Record) -> str:
    return inert(
        f"correction-memory has already stored this as an approved rule for {who(record)}: "
        f"{quoted(record['correction'], 300)}. Do not store or log it again."
    )
