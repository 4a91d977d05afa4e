"""One payload from the bridge."""

from __future__ import annotations

from typing import Any

from ...context import Context
from ..payload import object_at, text_at


class Event:
    """`fields` and `ctx` are the host's own two arguments to a hook."""

    def __init__(self, context: Context, payload: dict[str, Any]) -> None:
        self.context = context
        self.payload = payload
        self.fields = object_at(payload, "event")
        self.ctx = object_at(payload, "ctx")
        self.agent_settings = object_at(payload, "agent")
        self.session_entry = object_at(payload, "sessionEntry")
        self.session_key = text_at(self.ctx, "sessionKey")
        self.agent_id = text_at(self.ctx, "agentId") or "main"
        context.join(session_id(self.session_key, self.session_entry))

    @property
    def workspace(self) -> str:
        """The agent's own, which need not be the one that holds the store."""
        given = text_at(self.ctx, "workspaceDir") or text_at(self.agent_settings, "workspaceDir")
        return given or self.context.workspace.root


def session_id(key: str, entry: dict[str, Any]) -> str:
    """/new and /reset keep both the key and the host's session id. Only the starting time changes."""
    return f"{entry.get('sessionStartedAt') or entry.get('sessionId') or ''}-{key}"
