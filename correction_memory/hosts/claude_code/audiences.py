"""Which agent an event is about, and which instruction files that agent has read."""

from __future__ import annotations

from ...deliver.audience import Audience, subagent_names
from ...deliver.main_agent import started_at
from ...model.agents import MAIN
from ...system.project import find_project
from .folders import config_folder, loads_at_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .event import Event

DEFAULT_SUBAGENT = "general-purpose"


def main_audience(event: Event) -> Audience:
    # `claude --agent NAME` makes a named agent the main one.
    named = event.text("agent_type") if not event.text("agent_id") else ""
    names = [*subagent_names(event.context.store.settings, [named], None), MAIN] if named else [MAIN]
    return Audience(names, event.context.project, loads=lambda path: _loads(event, None, path))


def subagent_audience(event: Event, agent: str, detected: str | None) -> Audience:
    context = event.context
    return Audience(
        subagent_names(context.store.settings, [agent], detected),
        context.project,
        loads=lambda path: _loads(event, agent, path),
        # The host may keep the instruction files that it read when the session began.
        loaded_at=started_at(context.session),
    )


def _loads(event: Event, agent: str | None, path: str) -> bool:
    context, start = event.context, event.start_folder
    began_in = find_project(start, context.home) if start else context.project
    folders = [folder for folder in (start, began_in and began_in.checkout) if folder]
    return loads_at_start(path, agent, config_folder(context.environ, context.home), folders)
