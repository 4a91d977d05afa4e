"""The steps of the listener, for hooks/openclaw-listener.js. Each has the owner's message, or a command."""

from __future__ import annotations

from typing import Any

from ...app import earmarks, listening
from ...app.talk import Message, describe_call, said_in
from ..payload import object_at, objects_at, text_at
from . import chat, messages, notices
from .event import Event


def handle(event: Event) -> dict[str, Any]:
    context, step, sent = event.context, text_at(event.fields, "step"), {}
    if step == "ask":
        sent = listening.dispatch(context, _questions(event))
    elif step == "answer":
        from ...app.heeding import Reply, conclude

        replies = []
        for given in objects_at(event.fields, "replies"):
            usage = object_at(given, "usage")
            tokens = usage.get("inputTokens"), usage.get("outputTokens")
            replies.append(
                Reply(object_at(given, "ticket"), text_at(given, "text"), text_at(given, "error"), *tokens)
            )
        conclude(context, replies)
    else:
        context.messages += filter(None, [earmarks.release(context)])
    notices.tell_owner(context.session, object_at(event.fields, "message"), context.messages, offer=True)
    context.messages = []
    return sent


def _questions(event: Event) -> list[listening.Question]:
    talk = said_in(_message(each, event.session_key) for each in objects_at(event.fields, "messages"))
    if not (command := text_at(event.fields, "command")):
        return listening.questions(event.context, talk[:1])
    if event.ctx.get("senderIsOwner") is not True or chat.in_group(event):
        return []
    return listening.questions_before(event.context, command, text_at(event.ctx, "args"), talk)


def _message(message: dict[str, Any], session_key: str) -> Message:
    if message.get("role") != "assistant":
        return Message(False, messages.owner_text(message, session_key))
    calls = (part for part in objects_at(message, "content") if part.get("type") == "toolCall")
    described = [describe_call(text_at(call, "name"), object_at(call, "arguments")) for call in calls]
    return Message(True, messages.text_of(message), described)
