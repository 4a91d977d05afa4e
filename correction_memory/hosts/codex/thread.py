"""What a thread's transcript tells a hook that its payload does not. A missing one tells nothing."""

from __future__ import annotations

import os

from ...system import fastjson
from ..payload import object_at, objects_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_LONGEST_ROW = 1 << 20
_OPENING_BYTES = 512 << 10
_CLOSING_BYTES = 4 << 20
_INHERITED_BYTES = 64 << 20


class Thread:
    def __init__(self, path: str) -> None:
        self._path = path
        self._facts: dict[str, Any] | None = None

    @property
    def facts(self) -> dict[str, Any]:
        """Its first row, which says who started it and how."""
        if self._facts is None:
            first = next(self._rows(0, 1, b"session_meta"), {})
            self._facts = object_at(first, "payload") if first.get("type") == "session_meta" else {}
        return self._facts

    @property
    def is_a_programs(self) -> bool:
        """A subagent's, or one that a client other than Codex's own drives. `codex exec` is the user's."""
        client, source = text_at(self.facts, "originator").lower() or "codex", self.facts.get("source", "")
        is_own_client = client.startswith("codex") and "sdk" not in client
        is_users = self.facts.get("thread_source") in (None, "user") and isinstance(source, str)
        return not is_own_client or not is_users or source == "mcp"

    def opening_text(self) -> str:
        """It holds the instruction files, as far as the host has loaded them."""
        return "\n".join(_text(row) for row in self._rows(0, _OPENING_BYTES, b"AGENTS.md instructions"))

    def opens_with(self, note: str) -> bool:
        """Whether a hook said this as the thread began."""
        return any(_text(row).startswith(note) for row in self._rows(0, _OPENING_BYTES, note.encode()))

    def hook_context(self) -> str:
        """What hooks have told it, or its parent before the fork, and it still has."""
        told: list[str] = []
        for row in self._rows(-_INHERITED_BYTES, _INHERITED_BYTES, b'"developer"', b'"compacted"'):
            if row.get("type") == "compacted":
                told = []
            elif object_at(row, "payload").get("role") == "developer":
                told.append(_text(row))
        return "\n".join(told)

    def finished_item(self, call_id: str) -> dict[str, Any]:
        items = (item_in(row) for row in self._rows(-_CLOSING_BYTES, _CLOSING_BYTES, call_id.encode()))
        return next((item for item in items if item.get("id") == call_id), {})

    def _rows(self, start: int, length: int, *signs: bytes) -> Iterator[dict[str, Any]]:
        """Those that begin in this stretch and hold one of the signs. A negative start is from the end."""
        if not os.path.isfile(self._path):
            return
        try:
            with open(self._path, "rb") as file:
                file.seek(max(0, os.path.getsize(self._path) + start) if start < 0 else start)
                while length > 0 and (line := file.readline(_LONGEST_ROW)):
                    length -= len(line)
                    if any(map(line.__contains__, signs)):
                        yield _parsed(line)
        except OSError:
            return


def item_in(row: dict[str, Any]) -> dict[str, Any]:
    """What happened, if this row records a finished item: a typed message, a command, an edit."""
    event = object_at(row, "payload")
    return object_at(event, "item") if event.get("type") == "item_completed" else {}


def text_in(message: object) -> str:
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_at(message, "content"))))


def _text(row: dict[str, Any]) -> str:
    return text_in(row.get("payload"))


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        row = fastjson.loads(line.decode("utf-8", "replace"))
    except ValueError:
        return {}
    return row if isinstance(row, dict) else {}
