"""From the detector's candidates to stored records and a line for the user."""

from __future__ import annotations

from collections.abc import Sequence

from ..capture.candidate import Candidate
from ..errors import StoreError
from ..model import lifecycle
from ..model.record import Record
from ..review.intake import Taken, take_in
from ..review.overheard import Origin, to_record
from ..review.wording import reach, where, who
from ..store.parked import park
from ..store.sessions import JUST_ANNOUNCED, NOTED
from ..store.store import Store
from ..text.display import inert, quoted
from ..text.normalising import text_key
from .context import Context

_LOCK_WAIT_SECONDS = 1


def capture(context: Context, candidates: Sequence[Candidate], source: str, text: str) -> tuple[str, str]:
    """A notice for the user and a note for the model."""
    store, session = context.store, context.session
    origin = Origin(source, context.channel, context.project, text)
    fresh = [to_record(store, candidate, origin) for candidate in candidates]
    try:
        taken = _store_or_park(context, fresh)
    except OSError as error:
        context.fault(f"Cannot write to {store.layout.state}: {error.strerror}.")
        if fresh[0]["confidence"] < lifecycle.CONFIDENT:
            return "", ""
        return f"Could not note {quoted(fresh[0]['correction'], 60)}: the store cannot be written.", ""
    context.note_write()
    heard = list(zip(taken, fresh))
    announced = [result for result, record in heard if _deserves_notice(result, record)]
    session.set(JUST_ANNOUNCED, [result.record["id"] for result in announced])
    now = store.now()
    for result, record in heard:
        note = {"id": result.record["id"], "at": now, "announced": result in announced}
        session.add(
            NOTED, {**note, "key": text_key(record["correction"]), "typed": _is_sure_and_typed(record)}
        )
    return (_notice(store, announced), _model_note(taken[0].record) if fresh[0]["source"] == "order" else "")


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
