"""Who made a call or ended a run."""

from __future__ import annotations

from ...deliver.audience import Audience
from ...guard.session import Actor
from ...text.redact import redact
from ..payload import text_at
from . import chat, recipient
from .event import Event


def actor_of(event: Event) -> Actor:
    """Also moves a subagent to the session that it was spawned from, with which its calls count."""
    if not chat.is_subagent(event):
        return Actor(lambda: _audience(event, None), lambda: event.agent_id)

    spawn = recipient.spawn_of(event)
    event.context.join(spawn["origin"])
    return Actor(lambda: _audience(event, spawn), lambda: _subagent_name(event), event.session_key)


def _audience(event: Event, spawn: dict[str, object] | None) -> Audience:
    """A guard holds in a group chat too, even one on a lesson, which is not delivered there."""

    return Audience(recipient.names_of(event, spawn), None)


def _subagent_name(event: Event) -> str:

    return f"subagent {redact(text_at(event.session_entry, 'label'))[:64] or 'of ' + event.agent_id}"
