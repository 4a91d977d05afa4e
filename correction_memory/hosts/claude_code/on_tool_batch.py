"""PostToolBatch: the only hook that is given the user's feedback on a refused tool call."""

from __future__ import annotations

from .rejections import describe_refused, feedback_in
from .results import note_finished

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event


def handle(event: Event) -> None:
    calls = event.payload.get("tool_calls")
    heard = set()
    for made in calls if isinstance(calls, list) else []:
        if not isinstance(made, dict):
            continue
        if made.get("tool_name") in ("Agent", "Task"):
            from .spawns import after_spawn

            after_spawn(event, str(made.get("tool_use_id")))
        feedback = feedback_in(made.get("tool_response"))
        note_finished(event, made, feedback)
        if feedback and feedback not in heard:
            heard.add(feedback)
            _hear(event, feedback, made)


def _hear(event: Event, feedback: str, made: dict[str, Any]) -> None:
    from ...app.hearing import hear_feedback

    refused = describe_refused(made.get("tool_name"), made.get("tool_input"))
    heard = hear_feedback(
        event.context, feedback, refused, event.text("agent_id") and event.text("agent_type")
    )
    event.context.messages += filter(None, [heard.notice])
