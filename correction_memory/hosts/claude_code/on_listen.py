"""The steps of the listener, for the mod in hooks/claude-listener.js. The host itself never fires this."""

from __future__ import annotations

from ...app.listener import handover
from ...app.listener.steps import run_step
from ..payload import object_at, objects_at, text_at
from .rejections import feedback_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...app.listener.asking import Question
    from ...app.listener.conversation import Said
    from .event import Event


def handle(event: Event) -> dict[str, Any]:
    return run_step(event.context, event.payload, lambda: _questions(event))


def _questions(event: Event) -> list[Question]:
    prompt, context = event.text("prompt"), event.context
    if prompt[:1] == "/":
        from .slash_commands import command_in

        if command := command_in(event, prompt):
            from ...app.listener.asking import before_command

            return before_command(context, *command, _said(event))
    if not handover.is_any_waiting(context):
        return []
    from ...app.listener.asking import about_messages

    feedback = (feedback_in(made.get("tool_response")) for made in objects_at(event.payload, "tool_calls"))
    return about_messages(context, [_said(event, text)[0] for text in (prompt, *feedback) if text])


def _said(event: Event, latest: str = "") -> list[Said]:
    """The mod's messages end before the one that it is asking about."""
    from ...app.listener.conversation import Message, describe_call, said_in

    messages = [
        Message(
            message.get("role") == "assistant",
            text_at(message, "text"),
            [describe_call(text_at(c, "tool"), object_at(c, "input")) for c in objects_at(message, "calls")],
        )
        for message in objects_at(event.payload, "messages")
    ]
    return said_in([*messages, Message(False, latest)])
