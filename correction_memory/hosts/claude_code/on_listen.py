"""The steps of the listener, for the mod in hooks/claude-listener.js. The host itself never fires this."""

from __future__ import annotations

from typing import Any

from ...capture.listener import handover
from ...capture.listener.asking import Question, about_messages, before_command
from ...capture.listener.conversation import Message, Said, describe_call, said_in
from ...capture.listener.steps import run_step
from ..payload import object_at, objects_at, text_at
from .calls import feedback_in
from .event import Event
from .slash_commands import command_in


def handle(event: Event) -> dict[str, Any]:
    return run_step(event.context, event.payload, lambda: _questions(event))


def _questions(event: Event) -> list[Question]:
    prompt, context = event.text("prompt"), event.context
    if prompt[:1] == "/":
        if command := command_in(event, prompt):
            return before_command(context, *command, _said(event))
    if not handover.is_any_waiting(context):
        return []

    feedback = (feedback_in(made.get("tool_response")) for made in objects_at(event.payload, "tool_calls"))
    return about_messages(context, [_said(event, text)[0] for text in (prompt, *feedback) if text])


def _said(event: Event, latest: str = "") -> list[Said]:
    """The mod's messages end before the one that it is asking about."""

    messages = [
        Message(
            message.get("role") == "assistant",
            text_at(message, "text"),
            [describe_call(text_at(c, "tool"), object_at(c, "input")) for c in objects_at(message, "calls")],
        )
        for message in objects_at(event.payload, "messages")
    ]
    return said_in([*messages, Message(False, latest)])
