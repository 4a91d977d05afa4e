"""What every record goes through on its way out of the store, or in from elsewhere."""

from __future__ import annotations

from typing import Any

from ...store import fastjson, records, schema
from ...store.errors import InvalidInputError
from ...store.redact import redact
from ...store.schema import Record

_TEXTS = ("issue", "session_channel", "pattern", "source", "skill", "project", "repository")
_MAX_RECORD_BYTES = 64_000
_MAX_DEPTH = 20
# Random-looking by design, and never secret.
_IDS = ("id", "replaces", "replaced_by", "merged_into", "resembles", "conflicts_with")


def without_secrets(line: dict[str, Any]) -> dict[str, Any]:
    """Redacts under every key, since neither hand edits nor unknown keys have passed the store's filter."""
    return {key: value if key in _IDS else _redacted(value, _MAX_DEPTH) for key, value in line.items()}


def admitted(record: Record) -> Record:
    """The record, redacted. Raises ValueError if it is beyond the store's limits."""
    records.checked_text("correction", record["correction"], required=True)
    records.checked_agent(record["agent"])
    line = records.to_line(record, context=True)
    for key in _TEXTS:
        records.checked_text(key, line.get(key) or "")
    if len(fastjson.dumps(line)) > _MAX_RECORD_BYTES:
        raise ValueError(f"the record is larger than {_MAX_RECORD_BYTES:,} bytes")
    return schema.validate(records.changed(record, **without_secrets(line)))


def _redacted(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return redact(value.encode("utf-8", "replace").decode())
    if not depth:
        raise InvalidInputError("A value is nested too deeply; flatten it.")
    if isinstance(value, dict):
        return {key: _redacted(item, depth - 1) for key, item in value.items()}
    return [_redacted(item, depth - 1) for item in value] if isinstance(value, list) else value
