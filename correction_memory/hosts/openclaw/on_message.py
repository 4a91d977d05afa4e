"""before_message_write: the one hook that sees every message, those typed mid-run too, and who sent it."""

from __future__ import annotations

from ...store.sessions import JUST_ANNOUNCED, Session
from . import chat, messages, notices
from .event import object_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event

_HEARD = "heard"


def handle(event: Event) -> None:
    message = object_at(event.fields, "message")
    text = messages.owner_text(message, event.session_key)
    if not text:
        return
    session, in_group = chat.own_session(event), chat.in_group(event)
    news = [] if in_group else notices.due(event, session)
    notice, is_offer = _capture(event, session, message, text)
    # /keep is refused in a group, and a notice may quote another rule.
    if not in_group:
        notices.tell_owner(session, message, [notice], offer=is_offer)
        notices.tell_owner(session, message, news)


def mark_command(event: Event) -> None:
    """message_received, for a slash command: by the time it is written, its body may stand in its place."""
    _notes_on(event, text_at(event.fields, "messageId")).set("command", {"at": event.store.now()})


def _capture(event: Event, session: Session, message: dict[str, Any], text: str) -> tuple[str, bool]:
    """The notice, and whether it may ask for a decision. That of an order only confirms."""
    if _notes_on(event, messages.received_as(message)).get("command"):
        return "", False
    from ...capture.hearing import hear, why_no_order

    candidates = hear(event.store, text).candidates
    refusal = why_no_order(event.store, text)
    if not candidates and not refusal:
        session.take(JUST_ANNOUNCED)
        return "", False
    # The host writes most messages twice, and may write one again after a restart.
    key = text_at(message, "idempotencyKey") or str(message.get("timestamp") or event.store.now())
    if not _notes_on(event, key).claim(_HEARD):
        return "", False
    if not candidates:
        return refusal, False
    from ..capturing import Origin, capture

    captured = capture(
        event.call, session, candidates, Origin("typed", messages.channel_of(message), None, text)
    )
    notices.tell_model(session, captured.note)
    return f"{refusal} {captured.notice}".strip(), not captured.note


def _notes_on(event: Event, message_id: str) -> Session:
    """Kept apart from the session's own notes, so that they outlast a reset and are pruned one by one."""
    return Session(event.store.layout, f"message-{message_id}-{event.session_key}")
