"""What every record goes through on its way out of the store, or in from elsewhere."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError, create_model

from ..errors import InvalidInputError
from ..store import records
from ..store.records import Record, keys_holding
from ..store.store import Store

_TEXTS = ("issue", "session_channel", "pattern", "source", "skill", "project", "repository")
_MAX_RECORD_BYTES = 64_000
_IDS = keys_holding("id")
_FIELDS: dict[str, Any] = {name: (hint.__origin__, ...) for name, hint in Record.__annotations__.items()}
_Checked = create_model("Record", **_FIELDS)


def without_secrets(line: dict[str, Any]) -> dict[str, Any]:
    """Redacts under every key, since neither hand edits nor unknown keys have passed the store's filter."""
    return {key: value if key in _IDS else records.without_secrets(value) for key, value in line.items()}


def admitted(record: Record) -> Record:
    """Returns the record redacted. Raises ValueError if it is beyond the store's limits."""
    records.checked_text("correction", record["correction"], required=True)
    records.checked_agent(record["agent"])
    line = records.to_line(record, context=True)
    for key in _TEXTS:
        records.checked_text(key, line.get(key) or "")
    record = records.changed(record, **without_secrets(dict(record)))
    if len(json.dumps(line, ensure_ascii=False).encode(errors="replace")) > _MAX_RECORD_BYTES:
        raise ValueError(f"the record is larger than {_MAX_RECORD_BYTES:,} bytes")
    try:
        _Checked.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"Cannot store `{first['loc'][0]}`: {first['msg']}.") from None
    return record


def is_worth_moving(store: Store, record: Record) -> bool:
    """Rules, lapsed ones too, and what still awaits review. The team's wordings move with the repository."""
    if record["team"] and not record["replaces"]:
        return False
    if record["status"] == "pending":
        return store.status(record) == "pending"
    return record["status"] != "rejected"


def exported(chosen: Iterable[Record]) -> list[dict[str, Any]]:
    """Returns the lines without the user's raw words, their trust, or an instruction file's path."""
    private = {"applied_to": None, "team": None, "checkouts": list[str]()}
    return [without_secrets(records.to_line(records.changed(r, **private))) for r in chosen]
