"""One payload from the bridge."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...hook import HookCall


class Event:
    """`fields` and `context` are the host's own two arguments to a hook."""

    def __init__(self, call: HookCall) -> None:
        self.call = call
        self.store = call.store
        self.fields = object_at(call.payload, "event")
        self.context = object_at(call.payload, "ctx")
        self.agent_settings = object_at(call.payload, "agent")
        self.session_entry = object_at(call.payload, "sessionEntry")
        self.session_key = text_at(self.context, "sessionKey")
        self.agent_id = text_at(self.context, "agentId") or "main"

    @property
    def workspace(self) -> str:
        """The agent's own, which need not be the one that holds the store."""
        given = text_at(self.context, "workspaceDir") or text_at(self.agent_settings, "workspaceDir")
        return given or self.call.workspace.root


def object_at(fields: object, key: str) -> dict[str, Any]:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}


def text_at(fields: object, *keys: str) -> str:
    """The first of the keys that holds text."""
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")
