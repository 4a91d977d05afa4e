"""The one reader: every record as it stands, without taking the lock."""

from __future__ import annotations

from ..errors import NotFoundError
from ..model import records
from ..model.lifecycle import LIVE
from ..model.scope import covers
from ..system import jsonl
from ..text.normalising import normalise
from .layout import PENDING, REJECTED
from .parked import folded, read_parked
from .record_file import RecordFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..model.record import Record
    from ..model.settings import Settings
    from .layout import Layout

_ATTEMPTS = 5


class Snapshot:
    def __init__(self, signature: tuple[object, ...]) -> None:
        self.signature = signature
        self.records: dict[str, Record] = {}
        self.homes: dict[str, str] = {}
        self.problems: list[str] = []

    def newest_first(self) -> list[Record]:
        # Reversed afterwards, so that of two records in one millisecond the later line leads.
        return sorted(self.records.values(), key=lambda record: record["ts"])[::-1]


def resolve(candidates: Iterable[Record], prefix: str) -> Record:
    """The one record whose id is, or starts with, `prefix`."""
    wanted = prefix.strip().lower()
    found = [record for record in candidates if wanted and record["id"].lower().startswith(wanted)]
    found = [record for record in found if record["id"].lower() == wanted] or found
    if not found:
        raise NotFoundError(
            f"No correction has the id {prefix!r}; `correction-memory list --all` shows them."
        )
    if len(found) > 1:
        ids = ", ".join(record["id"] for record in found[:5])
        raise NotFoundError(f"The id {prefix!r} is ambiguous ({ids}); give more of it.")
    return found[0]


def read_snapshot(layout: Layout, settings: Settings, *, with_parked: bool = True) -> Snapshot:
    """Reads again if a writer moved something meanwhile, so that no record is missed or seen twice."""
    for _ in range(_ATTEMPTS):
        snapshot = Snapshot(layout.signature())
        waiting = read_parked(layout, snapshot.problems) if with_parked else {}
        intents = jsonl.read_objects(layout.intent)
        _read_files(layout, snapshot)
        for intent in intents:
            _overlay(snapshot, intent["files"])
            waiting = {name: record for name, record in waiting.items() if name not in intent["unpark"]}
        _fold(snapshot, list(waiting.values()), settings)
        _free_orphans(snapshot.records)
        if layout.signature() == snapshot.signature:
            break
    return snapshot


def _read_files(layout: Layout, snapshot: Snapshot) -> None:
    # Later files win: a line that the user put back in a rule file counts, whatever we remember of it.
    for name in (PENDING, REJECTED, *layout.rule_files()):
        for record in RecordFile(layout, name).read(snapshot.problems):
            snapshot.records[record["id"]] = record
            snapshot.homes[record["id"]] = name


def _overlay(snapshot: Snapshot, changes: dict[str, dict[str, object]]) -> None:
    """Shows a change that is under way, or was cut short, as finished."""
    for name, lines in changes.items():
        for record_id, line in lines.items():
            if line:
                snapshot.records[record_id] = records.from_line(line)
                snapshot.homes[record_id] = name
            elif snapshot.homes.get(record_id) == name:
                del snapshot.records[record_id], snapshot.homes[record_id]


def _free_orphans(by_id: dict[str, Record]) -> None:
    """A merged rule stands for itself again once its lead is deleted, or no longer reaches its agents."""
    for record in [record for record in by_id.values() if record["merged_into"] and record["status"] in LIVE]:
        lead = by_id.get(record["merged_into"] or "")
        if not lead or lead["status"] not in LIVE or not covers(lead, record):
            by_id[record["id"]] = records.changed(record, **records.merged_with(None))


def _fold(snapshot: Snapshot, captures: list[Record], settings: Settings) -> None:
    if not captures:
        return
    ids_by_text: dict[str, list[str]] = {}
    for record in snapshot.records.values():
        ids_by_text.setdefault(normalise(record["correction"]), []).append(record["id"])
    for capture in captures:
        if capture["id"] not in snapshot.records:
            ids = ids_by_text.setdefault(normalise(capture["correction"]), [])
            record = folded(capture, [snapshot.records[twin] for twin in ids], settings)
            snapshot.records[record["id"]] = record
            ids.append(record["id"])
