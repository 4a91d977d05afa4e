"""PreToolUse: briefs subagents and checks guards. It never grants a permission."""

from __future__ import annotations

from typing import Any

from ...guard.session import check_call, rooted
from ..payload import reply, text_at
from .acting import actor_of
from .calls import to_tool_call
from .event import Event
from .file_rules import rules_for
from .on_stop import before_handback
from .scheduled import remember
from .spawns import before_spawn


def handle(event: Event) -> dict[str, Any]:
    tool, given = event.text("tool_name"), event.payload.get("tool_input")
    if not isinstance(given, dict):
        return {}
    if tool == "SubagentHandback":
        objection = before_handback(event, text_at(given, "message"))
        return reply(
            "PreToolUse", permissionDecision=objection and "deny", permissionDecisionReason=objection
        )
    call = rooted(event.context, to_tool_call(tool, given, event.context.cwd, None))
    verdict = check_call(event.context, call, actor_of(event), event.text("tool_use_id"))
    level, reason = verdict.answer() if verdict else ("", "")
    if level == "block":
        return reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)
    fields = _prepare(event, tool, given).get("hookSpecificOutput", {})
    fields.pop("hookEventName", None)
    if level == "ask":
        fields.update(permissionDecision="ask", permissionDecisionReason=reason)
    if event.context.store.index().with_paths():
        fields["additionalContext"] = rules_for(event, call, reason)
    # The reason for `ask` goes to the user alone, so the model gets it as context.
    fields["additionalContext"] = "\n\n".join(filter(None, [reason, fields.get("additionalContext")]))
    return reply("PreToolUse", **fields)


def _prepare(event: Event, tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """The reply for a call that may go ahead, guards aside."""
    if tool in ("Agent", "Task"):
        return before_spawn(event, given)
    if tool in ("CronCreate", "ScheduleWakeup"):
        remember(event, [given.get("prompt")], durable=bool(given.get("durable")))
    return {}
