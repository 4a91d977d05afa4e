"""Working out which agent is which, and getting its rules into each subagent, once.

The hook before a spawning call sees the task, but may not always change it, and misses some subagents. The
hook at a subagent's start sees every one, but not its task nor the call that made it. So the first leaves a
ticket, and the second sends the rules unless its ticket says that they have been sent.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..context import Context
from ..store.records import GENERAL, MAIN
from ..store.sessions import Note
from . import preamble
from .audience import Agent, Audience, detect_agent_type, subagent_names
from .briefing import best_scores, brief, carried_by
from .main_agent import LateRules, briefed_project, started_at

# A ticket that outlives this is from a spawn that was refused. Ignoring a good one only sends twice.
_TICKET_SECONDS = 300


class Task(NamedTuple):
    """What a subagent is about to be given. The first of its names is the one that it will start under."""

    agent: Agent
    text: str
    turn: str = ""
    may_rewrite: bool = False


class _Ticket(NamedTuple):
    """A task may hold secrets, so its ticket has only what was worked out from it."""

    call_id: str = ""
    name: str = ""
    turn: str = ""
    at: float = 0
    detected: str = GENERAL
    is_sent: bool = False
    scores: Mapping[str, float] = {}
    has: Sequence[str] = ()


class _Subagent(NamedTuple):
    detected: str
    version: str = ""  # That of the rules which it was given.
    project: str | None = None


class _Crowd(NamedTuple):
    """The tickets of subagents of one name that started together, any of which may take another's."""

    tickets: Sequence[_Ticket]


_TICKET = Note("ticket", _Ticket)
_CROWD = Note("crowd", _Crowd)
_BY_KEY = Note("agent", _Subagent)
_BY_CALL = Note("spawned", _Subagent)


def audience_of(context: Context, agent: Agent, inherited: str = "") -> Audience:
    """`inherited` is what hooks had told the agent that this one is a copy of."""
    if agent.key:
        known = _known(context, agent)
        audience = _subagent_audience(context, agent, known.detected if known else GENERAL)
    else:
        own = (
            subagent_names(context.store.settings, [*agent.types, *agent.names], None) if agent.names else []
        )
        audience = Audience([*own, MAIN], context.project, agent)
    _inherit(context, audience, agent, inherited)
    return audience


def project_briefed_on(context: Context, agent: Agent) -> str | None:
    """Returns the path of the project whose rules the agent was given as it started."""
    known = _known(context, agent) if agent.key else None
    if known:
        return known.project
    return briefed_project(context.session, default=_project_path(context))


def prepare(context: Context, call_id: str, task: Task) -> str:
    """Returns the task with the subagent's rules at its head, or "" if it is to stay as it is."""
    store = context.store
    carried, text = preamble.split(task.text)
    detected = detect_agent_type(text, store.settings.agent_types)
    ticket = _Ticket(call_id or os.urandom(4).hex(), _name(task.agent), task.turn, store.now(), detected)
    _BY_CALL.set(context.session, _Subagent(detected, project=_project_path(context)), ticket.call_id)
    if store.settings.subagent_route == "context" or not task.may_rewrite:
        has = [rule["id"] for rule in carried_by(carried, store.index())] if carried else []
        _TICKET.set(
            context.session, ticket._replace(scores=best_scores(store, text), has=has), ticket.call_id
        )
        return ""
    rules = _brief(context, _subagent_audience(context, task.agent, detected), task.text)
    _TICKET.set(context.session, ticket._replace(is_sent=True), ticket.call_id)
    return rules and preamble.prepend(rules, task.text)


def cancel(context: Context, call_id: str) -> None:
    _TICKET.take(context.session, call_id)


def brief_at_start(context: Context, agent: Agent, turn: str, inherited: str) -> str:
    version = context.store.index().version
    resumed = _BY_KEY.get(context.session, agent.key) if agent.key else None
    ticket = _Ticket(detected=resumed.detected) if resumed else _claim_ticket(context, agent, turn)
    _BY_KEY.set(context.session, _Subagent(ticket.detected, version, _project_path(context)), agent.key)
    if ticket.is_sent or (resumed and resumed.version == version):
        return ""
    possible = _possible_tickets(context, ticket)
    types = sorted({each.detected for each in possible})
    if len(types) == 1:
        audience = _subagent_audience(context, agent, types[0])
    else:
        audience = _subagent_audience(context, agent, None, perhaps=types)
    audience.has = set.intersection(*(set(each.has) for each in possible))
    _inherit(context, audience, agent, inherited)
    scores = dict(
        sorted((item for each in possible for item in each.scores.items()), key=lambda item: item[1])
    )
    return _brief(context, audience, relevance=lambda: scores)


def brief_run(context: Context, agent: Agent, task: str) -> str:
    """Briefs an agent that keeps the results of its calls, but nothing that was added to a prompt."""
    if agent.key and not _known(context, agent):  # Its calls and its later runs are not told the task.
        detected = detect_agent_type(preamble.split(task)[1], context.store.settings.agent_types)
        _BY_KEY.set(context.session, _Subagent(detected), agent.key)
    told = LateRules(context.session, agent.reader).told()
    live = {rule["correction"] for rule in context.store.index().rules()} if told else set()
    withdrawn = preamble.withdrawn(wording for wording in told.values() if wording not in live)
    return preamble.joined(_brief(context, audience_of(context, agent), task), withdrawn)


def _brief(
    context: Context,
    audience: Audience,
    task: str = "",
    relevance: Callable[[], Mapping[str, float]] | None = None,
) -> str:
    briefing = brief(context.store, context.store.index(), audience, task, context.session, relevance)
    briefing.note_sent(context.store)
    return briefing.text


def _subagent_audience(
    context: Context, agent: Agent, detected: str | None, perhaps: Sequence[str] = ()
) -> Audience:
    if agent.types and detected == GENERAL:
        detected = None
    names = subagent_names(context.store.settings, [*agent.types, *agent.names], detected)
    # The host may keep the instruction files that it read when the session began.
    return Audience(names, context.project, agent, loaded_at=started_at(context.session), perhaps=perhaps)


def _inherit(context: Context, audience: Audience, agent: Agent, inherited: str) -> None:
    wordings = preamble.wordings_in(inherited) - {""}
    for rule in context.store.index().rules() if wordings else ():
        if preamble.is_among(rule, wordings):
            audience.has.add(rule["id"])
            if rule["paths"]:
                LateRules(context.session, agent.reader).claim(rule)


def _known(context: Context, agent: Agent) -> _Subagent | None:
    """Parallel spawns can swap tickets, so the spawning call settles the matter once the host names it."""
    by_call = _BY_CALL.get(context.session, agent.call_id) if agent.call_id else None
    return by_call or _BY_KEY.get(context.session, agent.key)


def _claim_ticket(context: Context, agent: Agent, turn: str) -> _Ticket:
    session = context.session
    waiting = []
    for ticket in sorted(_TICKET.all(session), key=lambda ticket: ticket.at):
        if abs(context.store.now() - ticket.at) > _TICKET_SECONDS:
            _TICKET.take(session, ticket.call_id)
        elif (ticket.name, ticket.turn) == (_name(agent), turn):
            waiting.append(ticket)
    unsent = [ticket for ticket in waiting if not ticket.is_sent]
    if len(unsent) > 1:  # Noted before one is taken, so that the last subagent knows of the doubt too.
        _CROWD.add(session, _Crowd(unsent), turn)
    taken = (_TICKET.take(session, ticket.call_id) for ticket in waiting)
    return next(filter(None, taken), _Ticket())


def _possible_tickets(context: Context, ticket: _Ticket) -> list[_Ticket]:
    found = {ticket.call_id: ticket}
    for crowd in reversed(_CROWD.added(context.session, ticket.turn)):
        group = {each.call_id: each for each in map(_Ticket._make, crowd.tickets)}
        if not found.keys().isdisjoint(group):
            found.update(group)
    return list(found.values())


def _name(agent: Agent) -> str:
    return agent.names[0].lower() if agent.names else ""


def _project_path(context: Context) -> str | None:
    return context.project.path if context.project else None
