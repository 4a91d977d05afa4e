"""PreToolUse and PostToolUse: guards, and the rules that belong to paths. It never grants a permission."""

from __future__ import annotations

from typing import Any

from ...deliver.file_rules import brief_on_files, files_in
from ...guard.call import Outcome, ToolCall
from ...guard.session import awaited_commands, check_call, note_result, rooted
from ...guard.verdict import Verdict
from ...store.records import MAIN
from ..payload import reply, room_beside, text_at
from . import consent
from .calls import SPAWN, outcome_of, to_tool_call
from .event import Event
from .spawns import before_spawn


def handle(event: Event) -> dict[str, Any]:
    context, call = event.context, _call(event)
    note_unpolled(event)
    verdict = check_call(context, call, event.actor(), event.text("tool_use_id"))
    if verdict and (refusal := _refusal(event, verdict)):
        note_result(context, event.text("tool_use_id"), lambda: ("unfinished", ""))
        return reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=refusal)
    told = [verdict.reason() if verdict and verdict.level == "warn" else ""]
    if call.tool == SPAWN:
        before_spawn(event, call.given)
    if context.store.index().with_paths():
        reader, room = event.agent_id or MAIN, room_beside(told[0])
        told.append(brief_on_files(context, files_in(call), context.cwd, event.audience, reader, room))
    return reply("PreToolUse", additionalContext="\n\n".join(filter(None, told)))


def note_finished(event: Event) -> None:
    """The payload has a command's output but not its exit status, which the transcript has by now."""
    call_id, session = event.text("tool_use_id"), event.context.session

    def outcome() -> Outcome:
        return outcome_of(event.thread.finished_item(call_id))

    note_result(event.context, call_id, lambda: (outcome(), event.text("tool_response")))
    if consent.is_any_allowed(session) and outcome() != "failed":
        consent.use_up(session, _call(event))


def note_unpolled(event: Event) -> None:
    """No hook fires for a long command that ends while the agent is not polling it."""

    def note(call_id: str) -> None:
        if item := event.thread.finished_item(call_id):
            note_result(
                event.context, call_id, lambda: (outcome_of(item), text_at(item, "aggregated_output"))
            )

    for call_id in awaited_commands(event.context):
        note(call_id)


def _call(event: Event) -> ToolCall:
    context, given = event.context, event.payload.get("tool_input")
    return rooted(context, to_tool_call(event.text("tool_name"), given, context.cwd, None))


def _refusal(event: Event, verdict: Verdict) -> str:
    """Codex takes an `ask` for a fault of the hook, and runs the call."""
    session = event.context.session
    if verdict.level != "ask" or consent.is_allowed(session, verdict.call):
        return verdict.reason() if verdict.level == "block" else ""
    if not event.agent_id and not event.has_user():
        return verdict.answer(can_ask=False)[1]
    words = consent.request(session, verdict.call)
    return f"{verdict.reason()} It did not run. The user can allow this very call by replying `{words}`."
