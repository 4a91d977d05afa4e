"""From the detector's candidates to stored records and a line for the user."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..context import Context
from ..errors import StoreError
from ..project import Project
from ..review.intake import Taken, take_in
from ..review.wording import around, reach, stands_alone, where, who
from ..store import lifecycle, records
from ..store.parked import park
from ..store.records import Record
from ..store.scope import scope_of
from ..store.sessions import JUST_HEARD, NOTED
from ..store.store import Store
from ..text.display import MAX_TEXT, inert, quoted
from ..text.redact import redact
from ..text.terms import text_key
from .extract import Candidate
from .own_words import own_words

LISTENER = "listener"  # The `pattern` of a record that the host's model has read.

_LOCK_WAIT_SECONDS = 1


class Origin:
    """Where some words were said. `source` is `typed`, `rejection` or `scan`."""

    def __init__(self, source: str, channel: str, project: Project | None, text: str) -> None:
        self.source = source
        self.channel = channel
        self.project = project
        self.text = text


def to_record(store: Store, candidate: Candidate, origin: Origin) -> Record:
    typed = origin.source == "typed"
    may_go_live = typed and stands_alone(candidate.correction)
    ordered = candidate.ordered and may_go_live
    sure = candidate.confidence >= lifecycle.AUTO_STORE_CONFIDENCE
    return records.new_record(
        candidate.correction,
        store.now(),
        issue=records.clipped(candidate.issue),
        context=_context(origin.text, candidate),
        status="approved" if ordered else "pending",
        kept=ordered and candidate.for_good,
        source="order" if ordered else origin.source,
        session_channel=origin.channel[:64],
        agent=candidate.agent[:64] if candidate.agent else None,
        target=candidate.target,
        skill=candidate.skill,
        pattern=candidate.pattern,
        confidence=round(candidate.confidence, 3),
        auto_stored=store.settings.auto_store and may_go_live and sure and not ordered,
        said_in=origin.project.path if origin.project and candidate.personal else None,
        **scope_of(None if candidate.personal else origin.project),
    )


def _context(text: str, candidate: Candidate) -> str:
    """Pastes and code are not the user's words, and are not kept."""
    words = own_words(text) or candidate.correction
    return words if len(words) <= MAX_TEXT else around(redact(words), candidate.correction, MAX_TEXT - 6)


class Captured(NamedTuple):
    notice: str = ""  # For the user.
    note: str = ""  # For the model.
    taken: Sequence[Taken] = ()
    announced: int = 0


def capture(context: Context, candidates: Sequence[Candidate], source: str, text: str) -> Captured:
    store = context.store
    origin = Origin(source, context.channel, context.project, text)
    fresh = [to_record(store, candidate, origin) for candidate in candidates]
    try:
        taken = _store_or_park(context, fresh)
    except OSError as error:
        context.fault(f"Cannot write to {store.layout.state}: {error.strerror}.")
        if fresh[0]["confidence"] < lifecycle.CONFIDENT:
            return Captured()
        return Captured(f"Could not note {quoted(fresh[0]['correction'], 60)}: the store cannot be written.")
    context.note_write()
    heard = list(zip(taken, fresh))
    announced = [result for result, record in heard if _deserves_notice(result, record)]
    note_heard(context, [(result.record["id"], record, result in announced) for result, record in heard])
    note = _model_note(taken[0].record) if fresh[0]["source"] == "order" else ""
    return Captured(describe_taken(store, announced), note, taken, len(announced))


def note_heard(context: Context, heard: Sequence[tuple[str, Record, bool]]) -> None:
    """Tells `/keep` what one prompt gave: each stored id, what was said, and whether it was announced."""
    now = context.store.now()
    context.session.set(JUST_HEARD, [record_id for record_id, _, _ in heard])
    for record_id, said, announced in heard:
        note = {"id": record_id, "at": now, "announced": announced, "key": text_key(said["correction"])}
        context.session.add(NOTED, {**note, "typed": may_be_passed_on(said)})


def _store_or_park(context: Context, fresh: Sequence[Record]) -> list[Taken]:
    label = "order" if fresh[0]["source"] == "order" else ""
    try:
        with context.store.transaction(label, wait=_LOCK_WAIT_SECONDS) as transaction:
            taken = [take_in(transaction, fresh[0])]
            # A rule of several sentences, said again whole, is one repeat.
            is_whole = text_key(taken[0].record["correction"]) == text_key(fresh[0]["context"])
            return taken + [take_in(transaction, record) for record in fresh[1:] if not is_whole]
    except ImportError:
        context.fetch_packages()
    except StoreError:
        pass
    for record in fresh:
        park(context.store.layout, record)
    return [Taken("new", record) for record in fresh]


def may_be_passed_on(record: Record) -> bool:
    """To the session's subagents, before any review."""
    is_sure = record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT
    is_own = record["pattern"] != LISTENER
    return is_sure and is_own and record["status"] == "pending" and stands_alone(record["correction"])


def _deserves_notice(result: Taken, record: Record) -> bool:
    return record["confidence"] >= lifecycle.CONFIDENT or result.kind == "renewed" or bool(result.opposes)


def describe_taken(store: Store, announced: Sequence[Taken]) -> str:
    if not announced:
        return ""
    first = max(announced, key=lambda result: (bool(result.opposes), result.record["status"] == "pending"))
    record = first.record
    rule = quoted(record["correction"], 80) + (f" and {len(announced) - 1} more" if announced[1:] else "")
    if first.kind == "renewed":
        line = f"Renewed {rule}, now said {record['count']} times, {reach(record, store.settings)}."
    elif record["status"] == "approved":
        line = f"Kept {rule} {reach(record, store.settings)}."
    elif lifecycle.is_auto_stored(record, store.settings):
        line = f"Auto-stored {rule} {reach(record, store.settings)}. /reflect can reject it."
    elif not stands_alone(record["correction"]):
        line = f"Noted {rule}, which another agent would not understand. /keep TEXT keeps it in fuller words."
    else:
        line = f"Noted {rule}, not kept yet. /keep keeps it for {who(record)}, {where(record)}."
    if record["status"] == "approved" and len(announced) == 1:
        from ..review.guarding import guard_offer

        line = f"{line} {guard_offer(record)}".rstrip()
    if first.opposes:
        line += (
            f" It conflicts with your rule {first.opposes['id']} {quoted(first.opposes['correction'], 60)}."
        )
        if record["status"] != "pending":
            line += f" To retire that one: /reflect retire {first.opposes['id']}"
    return line


def _model_note(record: Record) -> str:
    return inert(
        f"correction-memory has already stored this as an approved rule for {who(record)}: "
        f"{quoted(record['correction'], 300)}. Do not store or log it again."
    )
