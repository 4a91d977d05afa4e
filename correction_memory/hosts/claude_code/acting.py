"""Who made a call or ended a turn."""

from __future__ import annotations

from ...deliver.audience import Audience
from ...guard.session import Actor
from .audiences import main_audience, subagent_audience
from .event import Event
from .spawns import detected_type


def actor_of(event: Event) -> Actor:
    return Actor(
        lambda: audience_of(event), lambda: event.text("agent_type") or "main", event.text("agent_id")
    )


def audience_of(event: Event) -> Audience:

    if not event.text("agent_id"):
        return main_audience(event)
    return subagent_audience(event, event.text("agent_type"), detected_type(event))
