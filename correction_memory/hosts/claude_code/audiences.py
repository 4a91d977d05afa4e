"""Which agent an event is about."""

from __future__ import annotations

from collections.abc import Sequence

from ...deliver.audience import Audience, subagent_names
from ...deliver.main_agent import started_at
from ...store.records import MAIN
from .event import Event
from .loaded_files import LoadedFiles

DEFAULT_SUBAGENT = "general-purpose"


def main_audience(event: Event) -> Audience:
    # `claude --agent NAME` makes a named agent the main one.
    named = event.text("agent_type") if not event.text("agent_id") else ""
    names = [*subagent_names(event.context.store.settings, [named], None), MAIN] if named else [MAIN]
    return Audience(
        names, event.context.project, loads=lambda path: _loads(event, named, path), follows_imports=True
    )


def subagent_audience(
    event: Event, agent: str, detected: str | None, perhaps: Sequence[str] = ()
) -> Audience:
    context = event.context
    return Audience(
        subagent_names(context.store.settings, [agent], detected),
        context.project,
        loads=lambda path: _loads(event, agent, path),
        # The host may keep the instruction files that it read when the session began.
        loaded_at=started_at(context.session),
        follows_imports=True,
        perhaps=perhaps,
    )


def _loads(event: Event, agent: str, path: str) -> bool:

    return LoadedFiles(event).at_start(path, agent)
