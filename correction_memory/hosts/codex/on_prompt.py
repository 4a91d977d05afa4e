"""SessionStart and UserPromptSubmit: capture, our commands, and the main agent's rules."""

from __future__ import annotations

from typing import Any

from ...capture.hear import hear_prompt
from ...deliver.session import catch_up, remind, start_main
from ...guard.session import note_message
from ..payload import NO_USER, reply, room_beside
from . import consent
from .commands import answer_to
from .event import RESUMED, Event


def start_session(event: Event) -> dict[str, Any]:
    context, source = event.context, event.text("source")
    if source != "compact" and event.is_watched and (message := remind(context)):
        context.messages.append(f"correction-memory: {message}")
    told = [] if event.has_user() else [NO_USER]
    if source == "resume":  # It still has its rules, and the prompt that follows brings what has changed.
        context.session.set(RESUMED, True)
    elif source == "fork":
        told.append(start_main(context, event.heir(), remembers=True, is_copy=True))
    else:
        told.append(start_main(context, event.audience(), remembers=False))
    return reply("SessionStart", additionalContext="\n\n".join(filter(None, told)))


def handle(event: Event) -> dict[str, Any]:
    context, prompt = event.context, event.text("prompt")
    if event.agent_id:
        return {}
    answer = None
    if prompt.lstrip()[:1] in ("$", "/") and event.has_user():
        answer = answer_to(context, prompt)
    if answer and event.is_surely_watched:
        return {"decision": "block", "reason": answer.for_user()}  # It is answered, and needs no model.
    if answer:
        context.messages.append(answer.for_user())
        note = answer.for_model(is_seen=False)
    elif not (note := consent.hear(context.session, prompt, event.has_user)):
        note_message(context, prompt, event.has_user)
        heard = hear_prompt(context, prompt, event.has_user)
        context.messages += filter(None, [heard.notice])
        note = heard.note
    news = catch_up(context, event.audience(), prompt, room_beside(note), rewound=False)
    return reply("UserPromptSubmit", additionalContext="\n\n".join(filter(None, [note, news])))
