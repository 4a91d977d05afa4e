"""Imports, for review, our own export, a correction-tracker file or claude-reflect's queue."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..capture.detect import detect
from ..errors import InvalidInputError
from ..match.similarity import cluster
from ..review.guarding import suggested_guards
from ..review.intake import nearest_rules, stands_for
from ..store import jsonl, records
from ..store.blocks import as_written
from ..store.contexts import Purged
from ..store.records import FORMAT_VERSION, Record, default_target
from ..store.scope import can_meet
from ..store.store import Store
from ..store.transaction import Transaction
from ..text.terms import text_key
from ..text.times import canonical_time, to_iso
from .outside import admitted

# Past this many, one search over all the texts replaces a search for each. It finds conflicts only.
_FEW = 100
# The scope of a project's folder, as `scope_of` gives it.
Locate = Callable[[str], dict[str, Any]]
_PLAIN_ID = re.compile(r"[a-z][a-z0-9_-]{3,63}")
_QUEUE_CONFIDENCE = 0.6
# Decisions made elsewhere, and links to records that may not be here.
_CLEARED: dict[str, Any] = {
    "pinned": False,
    "written_in": [],
    "auto_stored": False,
    "guards": [],
    "repeats": [],
    "team": None,
    "checkouts": [],
    **dict.fromkeys(("approved_at", "applied_to", "rejection_reason", "replaces", "replaced_by")),
    **dict.fromkeys(("merged_into", "merged_as", "resembles", "conflicts_with")),
}


@dataclass
class Imported:
    added: list[Record] = field(default_factory=list)
    known: int = 0
    purged: int = 0


def import_records(store: Store, incoming: Sequence[Record]) -> Imported:
    """Stores the records as one batch, so that one `undo` takes them back."""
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
    """Returns the imports that are still pending, oldest first."""
    stored = reversed(store.read().newest_first())
    return [record for record in stored if record["source"] == "import" and store.status(record) == "pending"]


def _as_news(transaction: Transaction, record: Record) -> Record | None:
    """Returns None if the store has the record already, whatever the user has decided about it."""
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
    """Counts a rule that the file itself says twice, and tells whether it did."""
    for twin in transaction.same_text(text_key(record["correction"])):
        if twin["id"] not in stored_before and twin["id"] != record["id"] and stands_for(twin, record):
            transaction.put(records.changed(twin, count=twin["count"] + record["count"]))
            return True
    return False


def _related_to_rules(transaction: Transaction, added: Sequence[Record]) -> list[Record]:
    """Marks and returns those that resemble or oppose a live rule."""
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


@dataclass
class Contents:
    pending: list[Record] = field(default_factory=list)
    rejected: int = 0
    praise: int = 0
    remark: str = ""
    problems: list[str] = field(default_factory=list)


@dataclass
class ImportFile:
    """`agent` is for the lines that name none. Without it, a tracker file's name says whose they are."""

    name: str
    agent: str | None
    now: float
    locate: Locate

    def read(self, data: bytes) -> Contents:
        contents = Contents()
        for place, entry in self._placed(data):
            try:
                if entry.problem:
                    raise ValueError(entry.problem)
                if not (record := self._record(entry.value)):
                    contents.praise += 1
                elif record["status"] == "rejected":
                    contents.rejected += 1
                else:
                    contents.pending.append(admitted(self._pending(record)))
            except ValueError as error:
                contents.problems.append(f"{place}: {str(error).rstrip('.')}")
        return contents

    def _placed(self, data: bytes) -> list[tuple[str, jsonl.Entry]]:
        try:
            entries = list(jsonl.entries(data))
        except ValueError as error:
            raise InvalidInputError(f"{self.name}: {error}; save it as UTF-8.") from None
        # The items of an array share the line on which it starts.
        sizes = Counter(entry.line for entry in entries)
        numbers = Counter[int]()
        placed = []
        for entry in entries:
            numbers[entry.line] += 1
            item = f" (item {numbers[entry.line]})" if sizes[entry.line] > 1 else ""
            placed.append((f"{self.name}:{entry.line}{item}", entry))
        return placed

    def _record(self, value: object) -> Record | None:
        """Returns None for claude-reflect's notes of praise, which correct nothing."""
        if not isinstance(value, dict):
            raise ValueError("not a JSON object")
        given = {key.strip().lower(): item for key, item in value.items() if item not in (None, "")}
        if "correction" not in given and given.keys() & {"message", "timestamp"}:
            return None if str(given.get("type")).lower() == "positive" else self._from_queue(given)
        # `list --json` adds these two, and a context is never taken from a record.
        line = {key: item for key, item in value.items() if key.lower() not in ("context", "expires_at")}
        if "ts" not in given:
            line = {key: item for key, item in line.items() if key.strip().lower() != "ts"}
            line["ts"] = to_iso(self.now)
        record = records.from_line(line, self.agent or (None if "v" in given else self._agent_of_file()))
        return (
            record if "target" in given else records.changed(record, target=default_target(record["agent"]))
        )

    def _agent_of_file(self) -> str | None:
        stem, extension = os.path.splitext(os.path.basename(self.name))
        return records.name_of_stem(stem) if extension else None

    def _from_queue(self, item: dict[str, Any]) -> Record:
        message = item.get("message")
        project = item.get("project", "")
        if not isinstance(message, str) or not isinstance(project, str):
            raise ValueError(f"`{'project' if isinstance(message, str) else 'message'}` should be text")
        try:
            said = canonical_time(item["timestamp"]) if "timestamp" in item else to_iso(self.now)
        except ValueError as error:
            raise ValueError(f"`timestamp` {error}") from None
        fields: dict[str, Any] = {"correction": message, "target": "memory", "pattern": "imported"}
        heard = detect(message).candidates
        if len(heard) == 1:
            fields = {key: getattr(heard[0], key) for key in (*fields, "issue", "agent", "skill")}
        return records.new_record(
            now=self.now,
            id=records.derived_id(said, message, project),
            ts=said,
            context=message,
            session_channel="claude-reflect",
            confidence=round(heard[0].confidence, 3) if heard else _QUEUE_CONFIDENCE,
            **{**fields, "agent": fields.get("agent") or self.agent},
            **(self.locate(project) if project else {}),
        )

    def _pending(self, record: Record) -> Record:
        now = to_iso(self.now)
        pending = records.changed(
            record,
            **_CLEARED,
            id=record["id"] if _PLAIN_ID.fullmatch(record["id"]) else records.derived_id(record["id"]),
            v=FORMAT_VERSION,
            ts=min(record["ts"], now),  # A date in the future would head every preamble.
            status="pending",
            source="import",
            renewed_at=now,
        )
        offered = [*record["guards"], *suggested_guards(record)]
        return records.changed(pending, guards_off=offered) if offered else pending
