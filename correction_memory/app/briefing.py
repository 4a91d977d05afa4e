"""Giving an agent its rules."""

from __future__ import annotations

from ..deliver.audience import Audience, subagent_names
from ..deliver.main_agent import MainAgent
from ..model.agents import MAIN, agent_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from .context import Context


def start_main(context: Context, audience: Audience, *, remembers: bool) -> str:
    """For an agent that keeps what it is told. If it `remembers` an earlier briefing, that is corrected."""
    index = context.store.index()
    text = MainAgent(context.store, index, context.session, audience).start(remembers=remembers)
    context.report_problems(index.problems)
    return text


def catch_up(context: Context, audience: Audience, prompt: str) -> str:
    index = context.store.index()
    context.report_problems(index.problems)
    return MainAgent(context.store, index, context.session, audience).catch_up(prompt)


def brief_afresh(
    context: Context,
    audience: Audience,
    task: str = "",
    relevance: Callable[[], Mapping[str, float]] | None = None,
) -> str:
    """For a subagent, or any agent that keeps nothing from one run to the next."""
    from ..deliver.briefing import brief

    briefing = brief(context.store, context.store.index(), audience, task, context.session, relevance)
    briefing.count(context.store)
    return briefing.text


def remind(context: Context) -> str:
    """What the user is told as a session starts, which is also when old sessions are cleared away."""
    from ..deliver.reminder import reminder
    from ..store.sessions import prune
    from .upkeep import erase_when_due

    prune(context.store.layout, context.store.now())
    erase_when_due(context.store)
    return reminder(context.store, context.store.index(), context.project)


def preview(context: Context, agent: str | None, task: str | None = None) -> str:
    """What an agent of this name, given this task, would get here. It counts as no delivery."""
    from ..deliver.agent_types import detect_agent_type
    from ..deliver.briefing import brief
    from ..deliver.preamble import split
    from ..model.records import checked_agent

    store, name = context.store, checked_agent(agent)
    detected = None if task is None else detect_agent_type(split(task)[1], store.settings.agent_types)
    names = [MAIN] if agent_key(name) == MAIN else subagent_names(store.settings, [name or agent], detected)
    return brief(store, store.index(), Audience(names, context.project), task or "").text
