"""PreToolUse: briefs subagents and checks guards. It never grants a permission."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...deliver.audience import Audience
    from ...hook import HookCall
    from ...model.record import Rule

_DECISIONS = {"warn": None, "ask": "ask", "block": "deny"}


def handle(call: HookCall) -> dict[str, Any]:
    tool, given = call.text("tool_name"), call.payload.get("tool_input")
    if not isinstance(given, dict):
        return {}
    if tool in ("Agent", "Task"):
        from .spawns import before_spawn

        return before_spawn(call, given)
    if tool in ("CronCreate", "ScheduleWakeup"):
        from . import event, scheduled

        owner = scheduled.all_sessions(call) if given.get("durable") else event.session_of(call)
        scheduled.remember(owner, [given.get("prompt")])
        return {}
    guarded = call.store.index().guarded()
    return _check_guards(call, guarded, tool, given) if guarded else {}


def _check_guards(call: HookCall, guarded: list[Rule], tool: str, given: dict[str, Any]) -> dict[str, Any]:
    from ...guard.enforce import judge
    from .event import project_of, reply
    from .tool_calls import to_tool_call

    project = project_of(call)
    tool_call = to_tool_call(tool, given, call.cwd, project.checkout if project else None)
    if not tool_call:
        return {}
    if project and tool_call.edits:
        from ...system.project import checkout_holding

        tool_call.root = checkout_holding(tool_call.edits[0].path, project, call.home)
    verdict = judge(guarded, tool_call, lambda rule: _caller(call).is_meant(rule))
    for fault in verdict.faults:
        call.fault(fault)
    if not verdict.level:
        return {}
    verdict.count(call.store, call.text("agent_type") or "main")
    decision, reason = _DECISIONS[verdict.level], verdict.reason()
    # The reason for `ask` goes to the user alone, so the model gets it as context.
    return reply(
        "PreToolUse",
        permissionDecision=decision,
        permissionDecisionReason=decision and reason,
        additionalContext=decision != "deny" and reason,
    )


def _caller(call: HookCall) -> Audience:
    from .event import main_audience, project_of, subagent_audience
    from .spawns import detected_type

    if not call.text("agent_id"):
        return main_audience(call, project_of(call))
    return subagent_audience(call, call.text("agent_type"), detected_type(call))
