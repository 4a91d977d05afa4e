"""Stores what an import file holds, for review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..match.similarity import cluster
from ..review.intake import nearest_rules, stands_for
from ..store import records
from ..store.blocks import as_written
from ..store.purged import Purged
from ..store.records import Record
from ..store.scope import can_meet
from ..store.store import Store
from ..store.transaction import Transaction
from ..text.terms import text_key

# Past this many, one search over all the texts replaces a search for each. It finds conflicts only.
_FEW = 100


@dataclass
class Imported:
    added: list[Record] = field(default_factory=list)
    known: int = 0
    purged: int = 0


def take_in_all(store: Store, incoming: Sequence[Record]) -> Imported:
    """One batch, so that one `undo` takes it back."""
    imported = Imported()
    with store.transaction("import") as transaction:
        purged = Purged(store.layout)
        stored_before = {record["id"] for record in transaction.all()}
        for record in incoming:
            if record in purged:
                imported.purged += 1
            elif fresh := _as_news(transaction, record):
                imported.added.append(transaction.put(fresh))
            elif not _count_repeat(transaction, record, stored_before):
                imported.known += 1
        counted = [transaction.resolve(record["id"]) for record in imported.added]
        for record in _related_to_rules(transaction, counted):
            transaction.put(record)
        imported.added = [transaction.resolve(record["id"]) for record in imported.added]
    return imported


def awaiting_review(store: Store) -> list[Record]:
    """The imports that are still pending, oldest first."""
    stored = reversed(store.read().newest_first())
    return [record for record in stored if record["source"] == "import" and store.status(record) == "pending"]


def _as_news(transaction: Transaction, record: Record) -> Record | None:
    """None if the store has it already, whatever the user has decided about it."""
    store = transaction.store
    twins = [
        other
        for other in transaction.same_text(text_key(record["correction"]))
        if other["id"] == record["id"] or stands_for(other, record)
    ]
    if twins:
        missed = all(twin["status"] == "pending" and store.status(twin) == "expired" for twin in twins)
        again = {"source": "import", "renewed_at": record["renewed_at"], "auto_stored": False}
        twin = as_written(twins[0], record)
        if twin != twins[0]:
            transaction.put(twin)
        return records.changed(twin, **again) if missed else None
    # An import never overwrites: a different text under a known id is another record.
    while transaction.get(record["id"]):
        record = records.changed(record, id=records.derived_id(record["id"], record["correction"]))
    return record


def _count_repeat(transaction: Transaction, record: Record, stored_before: set[str]) -> bool:
    """Whether the file itself says this rule twice, which is then counted."""
    for twin in transaction.same_text(text_key(record["correction"])):
        if twin["id"] not in stored_before and twin["id"] != record["id"] and stands_for(twin, record):
            transaction.put(records.changed(twin, count=twin["count"] + record["count"]))
            return True
    return False


def _related_to_rules(transaction: Transaction, added: Sequence[Record]) -> list[Record]:
    """Those that resemble or oppose a live rule, marked so."""
    if len(added) <= _FEW:
        nearest = ((record, *nearest_rules(transaction, record)) for record in added)
        return [
            records.changed(record, resembles=same and same["id"], conflicts_with=opposite and opposite["id"])
            for record, same, opposite in nearest
        ]
    rules = [rule for rule in transaction.index().rules() if rule["until"] > transaction.now]
    if not rules:
        return []

    found = cluster([record["correction"] for record in added], [rule["correction"] for rule in rules])
    pairs = ((added[at], rules[other]) for at, other in found.rule_conflicts)
    return [
        records.changed(record, conflicts_with=rule["id"]) for record, rule in pairs if can_meet(record, rule)
    ]
