"""Stop and SubagentStop: guards on the end of a turn. Stop also lists the session's scheduled prompts."""

from __future__ import annotations

from typing import Any

from ...guard.session import objection
from ..payload import objects_at, text_at
from .acting import actor_of
from .event import Event
from .scheduled import remember

_HANDBACK = "handback-"


def handle(event: Event) -> dict[str, Any]:
    if crons := objects_at(event.payload, "session_crons"):
        remember(event, (task.get("prompt") for task in crons))
    if agent := event.text("agent_id"):
        handback = event.context.session.take(_HANDBACK + agent)
        # One with no type is the host's own, as when it compacts.
        if not event.text("agent_type") or (handback and handback["is_over"]):
            return {}
    reason = _objection(
        event, event.text("last_assistant_message"), bool(event.payload.get("stop_hook_active"))
    )
    return {"decision": "block", "reason": reason} if reason else {}


def before_handback(event: Event, report: str) -> str:
    """In auto mode a subagent ends by calling a tool, and cannot be sent back later. Gives any objection."""
    session, name = event.context.session, _HANDBACK + event.text("agent_id")
    if not event.context.store.index().guarded():
        return ""
    reason = _objection(event, report, was_sent_back=bool(session.get(name)))
    session.set(name, {"is_over": not reason})
    return reason if session.get(name) else ""  # Unless that is on record, it could be sent back for ever.


def _objection(event: Event, message: str, was_sent_back: bool) -> str:
    tasks = objects_at(event.payload, "background_tasks")
    at_work = {text_at(task, "id") for task in tasks if task.get("status") == "running"}
    return objection(
        event.context, message, actor_of(event), at_work.__contains__, was_sent_back=was_sent_back
    )
