"""Reads an import file: our export, a correction-tracker file or claude-reflect's queue."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..capture.detect import detect
from ..errors import InvalidInputError
from ..review.guarding import suggested_guards
from ..store import jsonl, records
from ..store.records import FORMAT_VERSION, Record, default_target
from ..text.times import canonical_time, to_iso
from .outside import admitted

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
            if entry.comma_at and not contents.remark:
                contents.remark = (
                    f"{self.name}:{entry.comma_at}: JSON has no trailing commas; read without them"
                )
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
        """None for claude-reflect's notes of praise, which correct nothing."""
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
