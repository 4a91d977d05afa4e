"""What every Claude Code hook payload tells us, and the shape of a reply."""

from __future__ import annotations

from ...deliver.preamble import size
from ...system.project import find_project
from ..payload import text_at
from .folders import CHANNEL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...app.context import Context

_CONTEXT_LIMIT = 10_000


class Event:
    def __init__(self, context: Context, payload: dict[str, Any]) -> None:
        self.context = context
        self.payload = payload
        context.join(self.text("session_id") or "unknown")
        context.channel = CHANNEL
        # `cwd` follows the agent into subfolders and worktrees, while CLAUDE_PROJECT_DIR stays put.
        self.start_folder = context.environ.get("CLAUDE_PROJECT_DIR")
        if folder := self.text("cwd") or self.start_folder:
            context.project = find_project(folder, context.home, self.start_folder)

    def text(self, key: str) -> str:
        return text_at(self.payload, key)


def room_beside(text: str) -> int:
    """How much more context a reply can carry. Past the limit, the model gets only a file's name."""
    return _CONTEXT_LIMIT - size(text) - len("\n\n")


def reply(event: str, **fields: object) -> dict[str, Any]:
    """Nothing, if every field is empty."""
    given = {key: value for key, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": event, **given}} if given else {}
