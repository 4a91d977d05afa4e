"""before_message_write: the one hook that sees every message, those typed mid-run too, and who sent it."""

from __future__ import annotations

from typing import Any

from ...capture.hear import Heard, hear_prompt
from ...capture.listener.privacy import disclose_once
from ...guard.session import note_message
from ...store.sessions import Session
from ..payload import object_at, text_at
from . import chat, messages, notices
from .event import Event

_HEARD, _ASKED = "heard", "asked"


def handle(event: Event) -> dict[str, Any]:
    message = object_at(event.fields, "message")
    text = messages.owner_text(message, event.session_key)
    if not text:
        return {}
    session, in_group = event.context.session, chat.in_group(event)
    news = [] if in_group else notices.due(event, session)
    event.context.has_bridge &= not in_group  # There, no notice can be shown.
    if event.context.is_listening:
        news.append(disclose_once(event.context.store, "openclaw"))
    is_command = _notes_on(event, messages.received_as(message)).get("command")
    event.context.channel = messages.channel_of(message)
    note_message(event.context, text, lambda: _is_new(event, message, _ASKED))
    heard, can_wait = Heard(), event.context.channel != messages.CHANNEL
    if not is_command:
        heard = hear_prompt(event.context, text, lambda: _is_new(event, message), can_wait=can_wait)
    notices.tell_model(session, heard.note)
    # /keep is refused in a group, and a notice may quote another rule.
    if not in_group:
        notices.tell_owner(session, message, [heard.notice], offer=not heard.note)  # An order only confirms.
        notices.tell_owner(session, message, news)
    return {"listen": True} if heard.is_handed_over else {}


def mark_command(event: Event) -> None:
    """message_received, for a slash command: by the time it is written, its body may stand in its place."""
    _notes_on(event, text_at(event.fields, "messageId")).set("command", {"at": event.context.store.now()})


def _is_new(event: Event, message: dict[str, Any], purpose: str = _HEARD) -> bool:
    """The host writes most messages twice, and may write one again after a restart."""
    key = text_at(message, "idempotencyKey") or str(message.get("timestamp") or event.context.store.now())
    return _notes_on(event, key).claim(purpose)


def _notes_on(event: Event, message_id: str) -> Session:
    """Kept apart from the session's own notes, so that they outlast a reset and are pruned one by one."""
    return Session(event.context.store.layout, f"message-{message_id}-{event.session_key}")
