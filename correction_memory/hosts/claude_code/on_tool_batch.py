"""PostToolBatch: the only hook that is given the user's feedback on a refused tool call."""

from __future__ import annotations

from .rejections import describe_refused, feedback_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...hook import HookCall


def handle(call: HookCall) -> None:
    calls = call.payload.get("tool_calls")
    heard = set()
    for made in calls if isinstance(calls, list) else []:
        if not isinstance(made, dict):
            continue
        if made.get("tool_name") in ("Agent", "Task"):
            from .spawns import after_spawn

            after_spawn(call, str(made.get("tool_use_id")))
        feedback = feedback_in(made.get("tool_response"))
        if feedback and feedback not in heard:
            heard.add(feedback)
            _capture(call, feedback, made)


def _capture(call: HookCall, feedback: str, refused: dict[str, Any]) -> None:
    from ...capture.hearing import hear
    from ..capturing import Origin, capture
    from .event import project_of, session_of
    from .folders import CHANNEL

    candidates = hear(call.store, feedback).candidates
    for candidate in candidates:
        candidate.issue = candidate.issue or describe_refused(
            refused.get("tool_name"), refused.get("tool_input")
        )
        if call.text("agent_id") and call.text("agent_type") and not candidate.agent:
            candidate.agent, candidate.target = call.text("agent_type"), "agent"
    if candidates:
        origin = Origin("rejection", CHANNEL, project_of(call), feedback)
        if notice := capture(call, session_of(call), candidates, origin).notice:
            call.messages.append(notice)
