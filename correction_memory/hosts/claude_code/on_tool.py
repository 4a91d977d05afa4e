"""PreToolUse: briefs subagents and checks guards. It never grants a permission."""

from __future__ import annotations

from ...app.guarding import check_call
from .event import reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...deliver.audience import Audience
    from ...guard.call import ToolCall
    from .event import Event


_DECISIONS = {"warn": None, "ask": "ask", "block": "deny"}


def handle(event: Event) -> dict[str, Any]:
    tool, given = event.text("tool_name"), event.payload.get("tool_input")
    if not isinstance(given, dict):
        return {}
    if tool in ("Agent", "Task"):
        from .spawns import before_spawn

        return before_spawn(event, given)
    if tool in ("CronCreate", "ScheduleWakeup"):
        from .scheduled import remember

        remember(event, [given.get("prompt")], durable=bool(given.get("durable")))
        return {}
    verdict = check_call(
        event.context,
        lambda: _call(event, tool, given),
        lambda: _caller(event),
        lambda: event.text("agent_type") or "main",
    )
    if not verdict or not verdict.level:
        return {}
    decision, reason = _DECISIONS[verdict.level], verdict.reason()
    # The reason for `ask` goes to the user alone, so the model gets it as context.
    return reply(
        "PreToolUse",
        permissionDecision=decision,
        permissionDecisionReason=decision and reason,
        additionalContext=decision != "deny" and reason,
    )


def _call(event: Event, tool: str, given: dict[str, Any]) -> ToolCall | None:
    from ...system.project import checkout_holding
    from .tool_calls import to_tool_call

    context, project = event.context, event.context.project
    call = to_tool_call(tool, given, context.cwd, project.checkout if project else None)
    if project and call and call.edits:
        call.root = checkout_holding(call.edits[0].path, project, context.home)
    return call


def _caller(event: Event) -> Audience:
    from .audiences import main_audience, subagent_audience
    from .spawns import detected_type

    if not event.text("agent_id"):
        return main_audience(event)
    return subagent_audience(event, event.text("agent_type"), detected_type(event))
