"""Stop and SubagentStop: guards on the end of a turn."""

from __future__ import annotations

from typing import Any

from ...guard.session import objection
from ..payload import text_at
from .event import Event
from .on_tool import note_unpolled
from .thread import Thread


def handle(event: Event) -> dict[str, Any]:
    def is_at_work(agent_id: str) -> bool:
        return Thread(text_at(event.context.session.get(f"agent-{agent_id}"), "transcript")).is_at_work()

    note_unpolled(event)
    reply, was_sent_back = event.text("last_assistant_message"), bool(event.payload.get("stop_hook_active"))
    reason = objection(event.context, reply, event.actor(), is_at_work, was_sent_back=was_sent_back)
    return {"decision": "block", "reason": reason} if reason else {}
