"""What every Claude Code hook payload tells us."""

from __future__ import annotations

from typing import Any

from ...context import Context
from ...project import find_project
from ..payload import text_at
from .folders import CHANNEL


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
