"""The shape of a hook's reply, which Claude Code and Codex share."""

from __future__ import annotations

from ..deliver.preamble import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
