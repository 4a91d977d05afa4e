"""Stop and SubagentStop: guards on the end of a turn. Stop also lists the session's scheduled prompts."""

from __future__ import annotations

from ...app.guarding import end_turn
from ...guard.call import ToolCall
from ..payload import text_at
from .acting import actor_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event

_HANDBACK = "handback-"


def handle(event: Event) -> dict[str, Any]:
    if crons := _listed(event, "session_crons"):
        from .scheduled import remember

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
    """What to send the agent back with. If the turn is to end against a rule, the user is told."""
    context, actor = event.context, actor_of(event)
    tasks = _listed(event, "background_tasks")
    at_work = {text_at(task, "id") for task in tasks if task.get("status") == "running"}
    verdict, goes_back = end_turn(
        context,
        ToolCall(cwd=context.cwd, reply=message),
        actor,
        lambda editor: editor == actor.key if actor.key else editor not in at_work,
        was_sent_back=was_sent_back,
    )
    if verdict and goes_back:
        return verdict.sending_back(is_subagent=bool(actor.key))
    context.messages += [f"correction-memory: {verdict.for_user()}"] if verdict else []
    return ""


def _listed(event: Event, key: str) -> list[dict[str, Any]]:
    items = event.payload.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
