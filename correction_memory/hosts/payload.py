"""Reads a host's JSON, where any value may be missing, and shapes a hook's reply."""

from __future__ import annotations

from typing import Any

from ..deliver.preamble import size

# The host keeps this notice in the transcript, where a scan finds it.
NO_USER = "correction-memory: a program or an agent started this session, so its prompts teach no rules."
_CONTEXT_LIMIT = 10_000


def room_beside(text: str) -> int:
    """How much more context a reply can carry. Past the limit, the host cuts it or names a file instead."""
    return _CONTEXT_LIMIT - size(text) - len("\n\n")


def reply(event: str, **fields: object) -> dict[str, Any]:
    """Nothing, if every field is empty."""
    given = {key: value for key, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": event, **given}} if given else {}


def object_at(fields: object, key: str) -> dict[str, Any]:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}


def objects_at(fields: object, key: str) -> list[dict[str, Any]]:
    items = fields.get(key) if isinstance(fields, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text_at(fields: object, *keys: str) -> str:
    """The first of the keys that holds text."""
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")
