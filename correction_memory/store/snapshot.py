"""Reads the record files without the lock, and changes some of their lines while the rest stay."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping

from ..errors import NotFoundError
from ..text import files
from ..text.terms import normalise
from ..text.times import to_seconds
from . import jsonl, lifecycle, records
from .layout import PENDING, REJECTED, Layout
from .lifecycle import LIVE
from .records import Record
from .scope import covers, same_audience
from .settings import Settings

# Up to this many lines are found by searching for their ids, which is far quicker than parsing a file.
_FEW = 16

_ATTEMPTS = 5


class RecordFile:
    def __init__(self, layout: Layout, name: str) -> None:
        self.path = layout.record_file(name)
        self.holds_rules = "/" not in name
        self._stem = name[: -len(".jsonl")]
        self._agent = records.name_of_stem(self._stem) if self.holds_rules else None

    def read(self, problems: list[str]) -> Iterator[Record]:
        """Yields the records, and describes in `problems` what cannot be read."""
        try:
            for entry, record, _ in self._parsed(files.read(self.path)):
                if record:
                    yield record
                else:
                    problems.append(f"{self.path}:{entry.line}: {entry.problem.rstrip('.')}")
        except (OSError, ValueError) as error:
            problems.append(f"{self.path}: {getattr(error, 'strerror', None) or error}")

    def find(self, record_id: str) -> Record | None:
        found = self._own_line(files.read(self.path), record_id)
        return found[2] if found else {record["id"]: record for record in self.read([])}.get(record_id)

    def takes_appends(self) -> bool:
        """Returns False for a file saved in another encoding, or with bare carriage returns."""
        try:
            with open(self.path, "rb") as file:
                start = file.read(65536)
        except FileNotFoundError:
            return True
        return json.detect_encoding(start).startswith("utf-8") and (b"\n" in start or b"\r" not in start)

    def rewritten(self, changes: Mapping[str, Record | None]) -> bytes:
        """Returns the file's content with these records replaced, added or (None) removed."""
        data = files.read(self.path)
        if len(changes) <= _FEW:
            spans = {record_id: self._own_line(data, record_id) for record_id in changes}
            found = sorted(((*span[:2], key) for key, span in spans.items() if span), reverse=True)
            if len(found) == len(changes):
                for start, end, record_id in found:
                    data = data[:start] + as_line(changes[record_id]) + data[end:]
                return data
        remaining = dict(changes)
        lines = []
        for entry, record, renamed in self._parsed(data):
            if record and record["id"] in changes:
                lines.append(as_line(remaining.pop(record["id"], None)))
            elif renamed:
                lines.append(as_line(record))  # Its id depends on its neighbours until it is written.
            else:
                lines.append(entry.raw.encode("utf-8", "surrogateescape") + b"\n")
        return b"".join([*lines, *map(as_line, remaining.values())])

    def _parsed(self, data: bytes) -> Iterator[tuple[jsonl.Entry, Record | None, bool]]:
        """Yields each entry, its record, and whether that had to be given another id."""
        seen = set()
        for entry in jsonl.entries(data):
            try:
                if entry.problem:
                    raise ValueError(entry.problem)
                record = self._record(entry.value)
            except ValueError as error:
                yield entry._replace(problem=str(error)), None, False
                continue
            # People add a rule by copying a line, id and all.
            renamed = self.holds_rules and record["id"] in seen
            while renamed and record["id"] in seen:
                record["id"] = records.derived_id(record["id"], record["correction"])
            seen.add(record["id"])
            yield entry, record, renamed

    def _record(self, value: object) -> Record:
        record = records.from_line(value, self._agent)
        agent = record["agent"]
        if self.holds_rules and agent != self._agent and not self._belongs(agent):
            # Moved or copied here by hand: the file decides whose rule it is.
            record["agent"] = self._agent
            record["id"] = records.derived_id(record["id"], records.agent_key(self._agent))
        return record

    def _belongs(self, agent: str | None) -> bool:
        same_name = records.agent_key(agent) == records.agent_key(self._agent)
        return same_name or records.agent_key(records.file_stem(agent)) == records.agent_key(self._stem)

    def _own_line(self, data: bytes, record_id: str) -> tuple[int, int, Record] | None:
        marker = b'"id": ' + jsonl.dumps(record_id)
        at = data.find(marker)
        if at < 0 or data.find(marker, at + 1) >= 0:
            return None
        start = data.rfind(b"\n", 0, at) + 1
        end = data.find(b"\n", at) + 1 or len(data)
        try:
            record = self._record(jsonl.loads(data[start:end].decode()))
        except ValueError:
            return None
        is_whole_line = data[start : start + 1] == b"{" and not data.startswith(b"[")
        return (start, end, record) if is_whole_line and record["id"] == record_id else None


def as_line(record: Record | None) -> bytes:
    return jsonl.dumps(records.to_line(record)) + b"\n" if record else b""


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
    """Returns the one record whose id is, or starts with, `prefix`."""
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
        if waiting:
            snapshot.records |= folded(snapshot.records, waiting.values(), settings)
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
    """Unmerges each rule whose lead was deleted, or no longer reaches its agents."""
    for record in [record for record in by_id.values() if record["merged_into"] and record["status"] in LIVE]:
        lead = by_id.get(record["merged_into"] or "")
        if not lead or lead["status"] not in LIVE or not covers(lead, record):
            by_id[record["id"]] = records.changed(record, **records.merged_with(None))


def folded(stored: Mapping[str, Record], parked: Iterable[Record], settings: Settings) -> dict[str, Record]:
    """Returns the records that parked captures become: each is itself, or the one that it repeats."""
    by_text: dict[str, dict[str, Record]] = {}
    for record in stored.values():
        by_text.setdefault(normalise(record["correction"]), {})[record["id"]] = record
    changes: dict[str, Record] = {}
    for capture in parked:
        if capture["id"] not in stored and capture["id"] not in changes:
            twins = by_text.setdefault(normalise(capture["correction"]), {})
            record = _repeated(capture, twins.values(), settings) or capture
            twins[record["id"]] = changes[record["id"]] = record
    return changes


def _repeated(capture: Record, same_text: Iterable[Record], settings: Settings) -> Record | None:
    for twin in same_text:
        if twin["status"] in (capture["status"], *lifecycle.LIVE) and same_audience(twin, capture):
            said = to_seconds(capture["ts"])
            if capture["source"] != "rejection" or lifecycle.status_of(twin, settings, said) != "expired":
                return lifecycle.said_again(twin, settings, said)
    return None


def park(layout: Layout, record: Record) -> None:
    """Puts a capture that could not be stored just then in a file of its own, which needs no lock."""
    layout.prepare(layout.parked)
    line = records.to_line(records.redacted(record), context=True)
    # Numbered, since the clock may go back between a capture and its repeat.
    name = f"{len(files.listing(layout.parked)):06d}-{record['id']}.jsonl"
    files.replace(os.path.join(layout.parked, name), jsonl.dump_lines([line]))


def read_parked(layout: Layout, problems: list[str]) -> dict[str, Record]:
    """Returns the parked captures by file name, oldest first."""
    found = {}
    for name in files.listing(layout.parked):
        if name.endswith(".jsonl"):
            path = os.path.join(layout.parked, name)
            try:
                if data := files.read(path):  # A writer may have taken it meanwhile.
                    found[name] = records.from_line(jsonl.loads(data.decode()))
            except ValueError as error:
                problems.append(f"{path}:1: {error}")
    return found
