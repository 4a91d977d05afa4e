"""From the detector's candidates to stored records and a line for the user. Both hosts use this."""

from __future__ import annotations

from ..app import locate
from ..errors import StoreError
from ..model import lifecycle, records
from ..model.scope import scope_of
from ..review.intake import Taken, take_in
from ..review.wording import reach, where, who
from ..store.parked import park
from ..store.sessions import JUST_ANNOUNCED, NOTED
from ..text.display import inert, quoted
from ..text.normalising import text_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..capture.candidate import Candidate
    from ..hook import HookCall
    from ..model.record import Record
    from ..store.sessions import Session
    from ..store.store import Store
    from ..system.project import Project

_LOCK_WAIT_SECONDS = 1


class Origin:
    """Where some words were said. `source` is `typed`, `rejection` or `scan`."""

    def __init__(self, source: str, channel: str, project: Project | None, text: str) -> None:
        self.source = source
        self.channel = channel
        self.project = project
        self.text = text


class Captured:
    """`notice` is for the user and `note` for the model. Either may be empty."""

    def __init__(self, notice: str = "", note: str = "") -> None:
        self.notice = notice
        self.note = note


def to_record(store: Store, candidate: Candidate, origin: Origin) -> Record:
    typed = origin.source == "typed"
    ordered = candidate.ordered and typed
    sure = candidate.confidence >= lifecycle.AUTO_STORE_CONFIDENCE
    return records.new_record(
        records.clipped(candidate.correction),
        store.now(),
        issue=records.clipped(candidate.issue),
        context=_context(origin.text, candidate),
        status="approved" if ordered else "pending",
        source="order" if ordered else origin.source,
        session_channel=origin.channel[:64],
        agent=candidate.agent[:64] if candidate.agent else None,
        target=candidate.target,
        skill=candidate.skill,
        pattern=candidate.pattern,
        confidence=round(candidate.confidence, 3),
        auto_stored=store.settings.auto_store and typed and sure and not ordered,
        **scope_of(None if candidate.personal else origin.project),
    )


def capture(call: HookCall, session: Session, candidates: Sequence[Candidate], origin: Origin) -> Captured:
    store = call.store
    fresh = [to_record(store, candidate, origin) for candidate in candidates]
    try:
        taken = _store_or_park(call, fresh)
    except OSError as error:
        call.fault(f"Cannot write to {store.layout.state}: {error.strerror}.")
        if fresh[0]["confidence"] < lifecycle.CONFIDENT:
            return Captured()
        return Captured(f"Could not note {quoted(fresh[0]['correction'], 60)}: the store cannot be written.")
    locate.record_first_write(call.home, call.workspace)
    heard = list(zip(taken, fresh))
    announced = [result for result, record in heard if _deserves_notice(result, record)]
    session.set(JUST_ANNOUNCED, [result.record["id"] for result in announced])
    now = store.now()
    for result, record in heard:
        note = {"id": result.record["id"], "at": now, "announced": result in announced}
        session.add(
            NOTED, {**note, "key": text_key(record["correction"]), "typed": _is_sure_and_typed(record)}
        )
    return Captured(
        _notice(store, announced), _model_note(taken[0].record) if fresh[0]["source"] == "order" else ""
    )


def _store_or_park(call: HookCall, fresh: Sequence[Record]) -> list[Taken]:
    label = "order" if fresh[0]["source"] == "order" else ""
    try:
        with call.store.transaction(label, wait=_LOCK_WAIT_SECONDS) as transaction:
            taken = [take_in(transaction, fresh[0])]
            # A rule of several sentences, said again whole, is one repeat.
            is_whole = text_key(taken[0].record["correction"]) == text_key(fresh[0]["context"])
            return taken + [take_in(transaction, record) for record in fresh[1:] if not is_whole]
    except ImportError:
        call.check_environment()
    except StoreError:
        pass
    for record in fresh:
        park(call.store.layout, record)
    return [Taken("new", record) for record in fresh]


def _context(text: str, candidate: Candidate) -> str:
    """Pastes and code are not the user's words, and are not kept."""
    from ..capture.own_words import own_words

    return own_words(text) or candidate.correction


def _is_sure_and_typed(record: Record) -> bool:
    return record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT


def _deserves_notice(result: Taken, record: Record) -> bool:
    return record["confidence"] >= lifecycle.CONFIDENT or result.kind == "renewed" or bool(result.opposes)


def _notice(store: Store, announced: Sequence[Taken]) -> str:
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
    else:
        line = f"Noted {rule}, not kept yet. /keep keeps it for {who(record)}, {where(record)}."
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
