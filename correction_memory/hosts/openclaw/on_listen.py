"""The steps of the listener, for hooks/openclaw-listener.js. Each has the owner's message, or a command."""

from __future__ import annotations

from typing import Any

from ...capture.listener.asking import Question, about_messages, before_command
from ...capture.listener.conversation import Message, describe_call, said_in
from ...capture.listener.steps import run_step
from ..payload import object_at, objects_at, text_at
from . import chat, messages, notices
from .event import Event


def handle(event: Event) -> dict[str, Any]:
    context = event.context
    try:
        return run_step(context, event.fields, lambda: _questions(event))
    finally:
        notices.tell_owner(context.session, object_at(event.fields, "message"), context.messages, offer=True)
        context.messages = []


def _questions(event: Event) -> list[Question]:
    said = said_in(_message(each, event.session_key) for each in objects_at(event.fields, "messages"))
    if not (command := text_at(event.fields, "command")):
        return about_messages(event.context, said[:1])
    if event.ctx.get("senderIsOwner") is not True or chat.in_group(event):
        return []
    return before_command(event.context, command, text_at(event.ctx, "args"), said)


def _message(message: dict[str, Any], session_key: str) -> Message:
    if message.get("role") != "assistant":
        return Message(False, messages.owner_text(message, session_key))
    calls = (part for part in objects_at(message, "content") if part.get("type") == "toolCall")
    described = [describe_call(text_at(call, "name"), object_at(call, "arguments")) for call in calls]
    return Message(True, messages.text_of(message), described)
