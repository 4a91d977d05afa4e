"""`/keep`: approves what was just noted, in its own words or in the user's."""

from __future__ import annotations

from typing import Any

from ..model import records
from ..model.lifecycle import LIVE
from ..model.record import Record
from ..model.scope import scope_of
from ..store.sessions import JUST_ANNOUNCED, NOTED, Session
from ..store.transaction import Transaction
from ..text.display import quoted
from .decide import Batch, Outcome, Reviewer
from .decision import Decision
from .intake import take_in
from .views.report import conflict_offer
from .wording import reach

# For this long, a capture that the user was shown comes before a later one that waits quietly.
_FRESH_SECONDS = 900


def keep(reviewer: Reviewer, session: Session, wording: str, channel: str) -> str:
    """Returns the line for the user."""
    store, wording = reviewer.store, wording.strip()
    with store.transaction("keep") as transaction:
        meant = _meant(transaction, session.added(NOTED))
        pending = [record for record in meant if record["status"] == "pending"]
        batch = Batch(reviewer, transaction)
        if wording and (old := _reworded(pending, wording, session.take(JUST_ANNOUNCED))):
            outcomes = batch.run([Decision(action="modify", ids=[old["id"]], text=wording)])
            outcomes[0].side_effects.append(f"It replaces {quoted(old['correction'], 60)}.")
        elif wording:
            fields = {"source": "order", "session_channel": channel, "target": "memory", "kept": True}
            order = records.new_record(wording, transaction.now, **fields, **scope_of(reviewer.project))
            taken = take_in(transaction, order)
            outcomes = [Outcome("approve", taken.record["id"], taken.record, taken.opposes)]
        elif pending:
            outcomes = batch.run([Decision(action="approve", ids=[record["id"] for record in pending])])
        elif meant and meant[0]["status"] in LIVE:
            return f"Already kept: {quoted(meant[0]['correction'])} {reach(meant[0], store.settings)}."
        else:
            return "Nothing in this session is waiting to be kept. `/keep TEXT` keeps a rule in your words."
    lines = []
    for outcome in outcomes:
        kept = f"Kept {quoted(outcome.record['correction'])} {reach(outcome.record, store.settings)}."
        lines.append(" ".join([kept, *outcome.side_effects]))
        lines.append(conflict_offer(outcome, "/reflect retire"))
    return "\n".join(filter(None, lines))


def _reworded(pending: list[Record], wording: str, just_announced: list[str] | None) -> Record | None:
    """The capture that a wording stands for. Once the talk has moved on, it must share most of its words."""
    if len(pending) == 1 and just_announced == [pending[0]["id"]]:
        return pending[0]
    from ..match.similarity.stance import Stance

    terms = Stance(wording).strong

    def share(record: Record) -> float:
        theirs = Stance(record["correction"]).strong
        return len(terms & theirs) / max(1, len(theirs))

    best = max(pending, key=share, default=None)
    return best if best and share(best) > (0 if just_announced else 0.5) else None


def _meant(transaction: Transaction, noted: list[dict[str, Any]]) -> list[Record]:
    """The captures of the one prompt that `/keep` refers to."""
    shown = [n for n in noted if n["announced"] and transaction.now - n["at"] < _FRESH_SECONDS]
    for notes in (shown, noted):
        latest = [note for note in notes if note["at"] == notes[-1]["at"]]
        if any(note["announced"] for note in latest):
            latest = [note for note in latest if note["announced"]]
        found = list(filter(None, (_find(transaction, note) for note in latest)))
        if notes is noted or any(record["status"] == "pending" for record in found):
            return found
    return []


def _find(transaction: Transaction, note: dict[str, Any]) -> Record | None:
    """A capture that was parked may since have been folded into the one that it repeats."""
    twins = (record for record in transaction.same_text(note["key"]) if record["status"] == "pending")
    return transaction.get(note["id"]) or next(twins, None)
