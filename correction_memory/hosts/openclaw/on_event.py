"""Routes what the bridge, hooks/openclaw.js, passes on. The bridge returns a reply's `result` to the host."""

from __future__ import annotations

from .event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...hook import HookCall

# Hook -> the module and function that answer it. Only that module is imported.
_HANDLERS = {
    "message_received": ("on_message", "mark_command"),
    "before_message_write": ("on_message", "handle"),
    "before_prompt_build": ("on_prompt", "handle"),
    "before_tool_call": ("on_tool", "handle"),
    "reply_payload_sending": ("notices", "footer"),
    "command": ("on_command", "handle"),
}


def handle(call: HookCall) -> dict[str, Any]:
    if call.text("hook") not in _HANDLERS:
        return {}
    module, function = _HANDLERS[call.text("hook")]
    handler = getattr(__import__(f"{__package__}.{module}", fromlist=[function]), function)
    return handler(Event(call)) or {}
