"""PostToolBatch: the only hook that is given the user's feedback on a refused tool call.

It also carries out the batches that the model sends to `/reflect`.
"""

from __future__ import annotations

from typing import Any

from ...capture.hear import hear_feedback
from ..payload import reply, text_at
from .authorship import has_user
from .calls import describe_refused, feedback_in, note_finished
from .event import Event
from .slash_commands import carry_out_batches
from .spawns import after_spawn


def handle(event: Event) -> dict[str, Any]:
    calls = event.payload.get("tool_calls")
    heard, batches = set(), []
    for made in calls if isinstance(calls, list) else []:
        if not isinstance(made, dict):
            continue
        if made.get("tool_name") in ("Agent", "Task"):
            after_spawn(event, str(made.get("tool_use_id")), made.get("tool_response"))
        if " cli chat " in text_at(made.get("tool_input"), "command"):
            batches.append(made)
        feedback = feedback_in(made.get("tool_response"))
        note_finished(event, made, feedback)
        if feedback and feedback not in heard:
            heard.add(feedback)
            _hear(event, feedback, made)
    if not batches:
        return {}

    return reply("PostToolBatch", additionalContext=carry_out_batches(event, batches))


def _hear(event: Event, feedback: str, made: dict[str, Any]) -> None:

    if not has_user(event):
        return
    refused = describe_refused(made.get("tool_name"), made.get("tool_input"))
    heard = hear_feedback(
        event.context, feedback, refused, event.text("agent_id") and event.text("agent_type")
    )
    event.context.messages += filter(None, [heard.notice])
