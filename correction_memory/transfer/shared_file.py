"""The one file in the remote: a line for each rule, standing or withdrawn, in order of id."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from ..errors import InvalidInputError
from ..model.record import FORMAT_VERSION
from ..system import jsonl
from .fields import rule_of
from .merge import Entry
from .outside import without_secrets

NAME = "rules.jsonl"

_Count = Annotated[int, Field(ge=1, lt=2**53)]


class _Line(BaseModel):
    id: str = Field(pattern=r"^[\w-]{1,200}$")
    life: _Count
    rule: dict[str, Any] = {}
    edits: dict[str, _Count] = {}
    purged: bool = False


class SharedFile:
    """Lines that cannot be read are reported, and written back as they were."""

    def __init__(self, data: bytes) -> None:
        self.entries: dict[str, Entry] = {}
        self.newer_ids: set[str] = set()
        self.problems: list[str] = []
        self._unread: list[tuple[str, str]] = []
        try:
            lines = list(jsonl.entries(data))
        except ValueError as error:
            raise InvalidInputError(f"The remote's {NAME}: {error}; save it as UTF-8.") from None
        for line in lines:
            self._read(line)

    def rewritten(self, entries: Mapping[str, Entry]) -> bytes:
        """A damaged line gives way to a sound entry for the same rule."""
        sound = {key: entry for key, entry in sorted(entries.items()) if key not in self.newer_ids}
        lines = [json.dumps(as_line(*item), ensure_ascii=False) for item in sound.items()]
        lines += [raw for rule_id, raw in self._unread if rule_id not in sound]
        return "".join(line + "\n" for line in lines).encode("utf-8", "surrogateescape")

    def _read(self, line: jsonl.Entry) -> None:
        value = line.value if isinstance(line.value, dict) else {}
        rule_id, version = str(value.get("id")), value.get("v")
        try:
            if isinstance(version, (int, float)) and version > FORMAT_VERSION:
                self.newer_ids.add(rule_id)
                raise ValueError(f"written in format {version} by a newer correction-memory; upgrade")
            if not value:
                raise ValueError(line.problem or "not a JSON object")
            entry = from_line(value)
            if entry.stands:
                rule_of(rule_id, entry.fields)
                entry = Entry(entry.life, without_secrets(entry.fields), entry.edits)
            self.entries[rule_id] = entry
        except ValueError as error:
            self.problems.append(f"the remote's {NAME}:{line.line}: {str(error).rstrip('.')}")
            self._unread.append((rule_id, line.raw))


def as_line(rule_id: str, entry: Entry) -> dict[str, Any]:
    rest = {"rule": dict(sorted(entry.fields.items())), "edits": dict(sorted(entry.edits.items()))}
    line = {"v": FORMAT_VERSION, "id": rule_id, "life": entry.life, "purged": entry.purged, **rest}
    return {key: value for key, value in line.items() if value}


def from_line(value: dict[str, Any]) -> Entry:
    try:
        line = _Line.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"`{first['loc'][0]}`: {first['msg']}") from None
    return Entry(line.life, line.rule, line.edits) if line.life % 2 else Entry(line.life, purged=line.purged)
