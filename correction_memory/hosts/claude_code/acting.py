"""Who made a call or ended a turn."""

from __future__ import annotations

from ...app.guarding import Actor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...deliver.audience import Audience
    from .event import Event


def actor_of(event: Event) -> Actor:
    return Actor(
        lambda: audience_of(event), lambda: event.text("agent_type") or "main", event.text("agent_id")
    )


def audience_of(event: Event) -> Audience:
    from .audiences import main_audience, subagent_audience
    from .spawns import detected_type

    if not event.text("agent_id"):
        return main_audience(event)
    return subagent_audience(event, event.text("agent_type"), detected_type(event))
