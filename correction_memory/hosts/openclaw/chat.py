"""The conversation that an event belongs to. A subagent's is the one that it was spawned from."""

from __future__ import annotations

from typing import Any

from ..payload import text_at
from . import session_keys
from .event import Event, session_id


def is_subagent(event: Event) -> bool:
    return session_keys.is_subagent(event.session_key) or bool(text_at(event.session_entry, "spawnedBy"))


def in_group(event: Event) -> bool:
    keys = [text_at(event.ctx, "from"), *(key for key, _ in _lineage(event))]
    kinds = {text_at(entry, "chatType") for _, entry in _lineage(event)}
    return any(map(session_keys.is_group, keys)) or bool(kinds & {"group", "channel"})


def origin_id(event: Event) -> str:
    """The id of the session at the top of the chain of spawns."""
    return session_id(*_lineage(event)[-1])


def _lineage(event: Event) -> list[tuple[str, dict[str, Any]]]:
    """The key and the entry of this session, then of its parent, and so on."""
    given = event.payload.get("ancestors")
    lineage = [(event.session_key, event.session_entry)]
    entries: list[object] = [*(given if isinstance(given, list) else []), {}]
    for entry in entries:
        if parent := text_at(lineage[-1][1], "spawnedBy"):
            lineage.append((parent, entry if isinstance(entry, dict) else {}))
    return lineage
