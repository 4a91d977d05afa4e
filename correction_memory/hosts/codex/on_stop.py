"""Stop and SubagentStop: guards on the end of a turn."""

from __future__ import annotations

from ...app.guarding import objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event

AT_WORK = "at-work-"


def handle(event: Event) -> dict[str, Any]:
    session = event.context.session
    reason = objection(
        event.context,
        event.text("last_assistant_message"),
        event.actor(),
        lambda agent_id: bool(session.get(AT_WORK + agent_id)),
        was_sent_back=bool(event.payload.get("stop_hook_active")),
    )
    if event.agent_id and not reason:
        session.take(AT_WORK + event.agent_id)
    return {"decision": "block", "reason": reason} if reason else {}
