"""The steps of the listener, for the mod in hooks/claude-listener.js. The host itself never fires this."""

from __future__ import annotations

from typing import Any

from ...app import earmarks
from ...app.talk import Message, Said, describe_call, said_in
from ..payload import object_at, objects_at, text_at
from .event import Event
from .rejections import feedback_in


def handle(event: Event) -> dict[str, Any]:
    try:
        return _step(event)
    except Exception:  # Above all, packages that are still being installed.
        event.context.messages += filter(None, [earmarks.release(event.context)])
        raise


def _step(event: Event) -> dict[str, Any]:
    context, step = event.context, event.text("step")
    if step == "ask":
        return _ask(event)
    if step == "answer":
        from ...app.heeding import Reply, conclude

        replies = []
        for given in objects_at(event.payload, "replies"):
            usage = object_at(given, "usage")
            tokens = usage.get("input_tokens"), usage.get("output_tokens")
            problem = text_at(given, "error", "reason")
            replies.append(Reply(object_at(given, "ticket"), text_at(given, "text"), problem, *tokens))
        conclude(context, replies)
    else:
        context.messages += filter(None, [earmarks.release(context)])
    return {}


def _ask(event: Event) -> dict[str, Any]:
    prompt, context = event.text("prompt"), event.context
    if prompt[:1] == "/":
        from .slash_commands import command_in

        if command := command_in(event, prompt):
            from ...app.listening import dispatch, questions_before

            return dispatch(context, questions_before(context, *command, said_in(_messages(event))))
    feedback = (feedback_in(made.get("tool_response")) for made in objects_at(event.payload, "tool_calls"))
    texts = list(filter(None, [prompt, *feedback]))
    if not texts or not earmarks.is_any_due(context):
        return {}
    from ...app.listening import dispatch, questions

    talk: list[Said] = [said_in([*_messages(event), Message(False, text)])[0] for text in texts]
    return dispatch(context, questions(context, talk))


def _messages(event: Event) -> list[Message]:
    return [
        Message(
            message.get("role") == "assistant",
            text_at(message, "text"),
            [describe_call(text_at(c, "tool"), object_at(c, "input")) for c in objects_at(message, "calls")],
        )
        for message in objects_at(event.payload, "messages")
    ]
