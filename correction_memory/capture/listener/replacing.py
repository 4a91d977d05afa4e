"""Storing the model's rules in the place of the detector's captures."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...review.intake import Taken, find_twin, take_in
from ...store.purged import Purged
from ...store.records import Record, changed
from ...store.transaction import Transaction
from .answer import Answer

SET_ASIDE = "the listener heard no rule"


def undecided(transaction: Transaction, ids: Sequence[str]) -> list[Record] | None:
    """The captures that an answer is about. None if the user has kept, rejected or purged one meanwhile."""
    pending = [record for record in map(transaction.get, ids) if record and record["status"] == "pending"]
    return pending if len(pending) == len(ids) else None


def replace_captures(
    transaction: Transaction,
    captures: Sequence[Record],
    fresh: Sequence[Record],
    answer: Answer,
    counted: Collection[str] = (),
) -> list[Taken]:
    """`counted` are earlier records that this prompt has already been counted for."""
    for capture in captures:
        if answer.is_empty:
            transaction.put(changed(capture, status="rejected", rejection_reason=SET_ASIDE))
        else:
            transaction.delete(capture["id"])
    purged, taken = Purged(transaction.store.layout), []
    for record in fresh:
        twin = find_twin(transaction, record)
        if twin and twin["id"] in counted:
            taken.append(Taken("counted", twin))
        elif not purged.holds(record["context"]):
            taken.append(take_in(transaction, record))
    return taken
