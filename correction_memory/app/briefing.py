"""Giving an agent its rules."""

from __future__ import annotations

from ..deliver.audience import Audience, subagent_names
from ..deliver.main_agent import MainAgent
from ..model.agents import MAIN, agent_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from .context import Context


def start_main(context: Context, audience: Audience, *, remembers: bool, is_copy: bool = False) -> str:
    """For an agent that keeps what it is told. If it `remembers` an earlier briefing, that is corrected."""
    index = context.store.index()
    text = MainAgent(context.store, index, context.session, audience).start(
        remembers=remembers, is_copy=is_copy
    )
    context.report_problems(index.problems)
    return text


def catch_up(context: Context, audience: Audience, prompt: str, room: int, *, rewound: bool) -> str:
    """`room` is what the host's reply has left. What does not fit there comes with the next prompt."""
    index = context.store.index()
    context.report_problems(index.problems)
    return MainAgent(context.store, index, context.session, audience).catch_up(prompt, room, rewound=rewound)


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


def withdrawn_path_rules(context: Context, reader: str) -> str:
    """For a host that keeps a call's result but nothing that is added to a prompt, so at every run."""
    from ..deliver.path_rules import PathRules
    from ..deliver.preamble import withdrawn

    told = PathRules(context.session, reader).told()
    live = {rule["correction"] for rule in context.store.index().rules()} if told else set()
    return withdrawn(wording for wording in told.values() if wording not in live)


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
    from ..deliver.agent_types import detect_agent_type, is_agent_type
    from ..deliver.briefing import brief
    from ..deliver.preamble import split
    from ..model.records import checked_agent

    store, name = context.store, checked_agent(agent)
    types = store.settings.agent_types
    names_a_type = task is None and is_agent_type(name or "", types)
    detected = None if names_a_type else detect_agent_type(split(task or "")[1], types)
    names = [MAIN] if agent_key(name) == MAIN else subagent_names(store.settings, [name or agent], detected)
    return brief(store, store.index(), Audience(names, context.project), task or "", with_paths=True).text
