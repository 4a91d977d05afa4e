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


def handle(event: Event) -> dict[str, Any]:
    if crons := _listed(event, "session_crons"):
        from .scheduled import remember

        remember(event, (task.get("prompt") for task in crons))
    context, actor = event.context, actor_of(event)
    if actor.key and not event.text("agent_type"):  # The host's own, as when it compacts.
        return {}
    at_work = {
        text_at(task, "id") for task in _listed(event, "background_tasks") if task.get("status") == "running"
    }
    verdict, goes_back = end_turn(
        context,
        ToolCall(cwd=context.cwd, reply=event.text("last_assistant_message")),
        actor,
        lambda editor: editor == actor.key if actor.key else editor not in at_work,
        was_sent_back=bool(event.payload.get("stop_hook_active")),
    )
    if verdict and goes_back:
        return {"decision": "block", "reason": verdict.sending_back(is_subagent=bool(actor.key))}
    context.messages += [f"correction-memory: {verdict.for_user()}"] if verdict else []
    return {}


def _listed(event: Event, key: str) -> list[dict[str, Any]]:
    items = event.payload.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
