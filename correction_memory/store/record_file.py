"""One file of records: reading it, and changing some lines while every other line stays as it is."""

from __future__ import annotations

from ..model import agents, records
from ..system import fastjson, files, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from ..model.record import Record
    from .layout import Layout

# Up to this many lines are found by searching for their ids, which is far quicker than parsing a file.
_FEW = 16


class RecordFile:
    def __init__(self, layout: Layout, name: str) -> None:
        self.path = layout.record_file(name)
        self.holds_rules = "/" not in name
        self._stem = name[: -len(".jsonl")]
        self._agent = agents.name_of_stem(self._stem) if self.holds_rules else None

    def read(self, problems: list[str]) -> Iterator[Record]:
        """The records. What cannot be read is described in `problems`."""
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

    def line_of(self, record_id: str) -> int | None:
        parsed = self._parsed(files.read(self.path))
        return next((entry.line for entry, record, _ in parsed if record and record["id"] == record_id), None)

    def takes_appends(self) -> bool:
        """False for a file saved in another encoding, or with bare carriage returns."""
        try:
            with open(self.path, "rb") as file:
                start = file.read(65536)
        except FileNotFoundError:
            return True
        return jsonl.encoding_of(start).startswith("utf-8") and (b"\n" in start or b"\r" not in start)

    def rewritten(self, changes: Mapping[str, Record | None]) -> bytes:
        """The file's content with these records replaced, added or (None) removed. Idempotent."""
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
        """Each entry, its record, and whether that had to be given another id."""
        seen = set()
        for entry in jsonl.entries(data):
            try:
                if entry.problem:
                    raise ValueError(entry.problem)
                record = self._record(entry.value)
            except ValueError as error:
                entry.problem = str(error)
                yield entry, None, False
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
            record["id"] = records.derived_id(record["id"], agents.agent_key(self._agent))
        return record

    def _belongs(self, agent: str | None) -> bool:
        same_name = agents.agent_key(agent) == agents.agent_key(self._agent)
        return same_name or agents.agent_key(agents.file_stem(agent)) == agents.agent_key(self._stem)

    def _own_line(self, data: bytes, record_id: str) -> tuple[int, int, Record] | None:
        marker = b'"id": ' + fastjson.dumps(record_id)
        at = data.find(marker)
        if at < 0 or data.find(marker, at + 1) >= 0:
            return None
        start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data)
        try:
            record = self._record(fastjson.loads(data[start:end].decode()))
        except ValueError:
            return None
        is_whole_line = data[start : start + 1] == b"{" and not data.startswith(b"[")
        return (start, end, record) if is_whole_line and record["id"] == record_id else None


def as_line(record: Record | None) -> bytes:
    return fastjson.dumps(records.to_line(record)) + b"\n" if record else b""
