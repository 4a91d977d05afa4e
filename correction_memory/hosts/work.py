"""The part of the flow that follows an agent's work: its calls, their results and the end of its turn.

This imports all that guards need, which a prompt can do without until there is a guard.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from .. import idle
from ..deliver import subagents
from ..deliver.file_rules import brief_on_call, other_projects
from ..guard import session as guards
from ..guard.call import CallResult, ToolCall
from ..guard.conversation import note_run
from ..guard.watch import Actor, entries_of
from ..project import find_repository, is_inside
from ..share.team_watch import refresh_project
from ..store.layout import TEAM_FILE
from ..store.scope import holds_in
from ..store.sessions import Note
from ..workspace import state_home
from .adapter import Adapter, Call, Outcome, Start, TurnEnd, paragraphs
from .payload import NAME, Json


class _Unfinished(NamedTuple):
    """An agent was to be sent back, in a host that may ignore that."""

    turn: str
    agent_key: str
    line: str


_UNFINISHED = Note("unfinished", _Unfinished)


def reports_on(host: Adapter, results: Iterable[tuple[str, CallResult]]) -> list[Outcome]:
    return [Outcome(guards.note_result(host.context, *result, _actor(host))) for result in results]


def call(host: Adapter, event: Call) -> Outcome:
    context = host.context
    for project in other_projects(context, event.call):
        refresh_project(context, project)
    verdict = guards.check_call(context, event.call, _actor(host), event.id)
    outcome = Outcome()
    if verdict:
        level, reason = verdict.answer(can_ask=host.can_ask)
        if level == "block":
            guards.note_result(context, event.id, CallResult("refused"), _actor(host))
            return Outcome(notice=verdict.refusal(), decision="deny", reason=host.spell(reason))
        # The model reads this after any question was answered, so it must not speak of needing consent.
        outcome = Outcome(verdict.reason("warn"))
        if level == "ask":
            outcome = outcome._replace(decision="ask", reason=host.spell(verdict.question()))
    task = subagents.prepare(context, event.id, event.task) if event.task else ""
    room = host.room_beside(outcome.context)
    rules = brief_on_call(context, host.agent, event.call, room, host.adds_on_read)
    return outcome._replace(context=paragraphs(outcome.context, rules), task=task)


def end_turn(host: Adapter, event: TurnEnd) -> Outcome:
    """An agent is sent back once a turn. A host that may ignore that has it told with its next run."""
    context = host.context
    key = host.agent.key
    may_be_ignored = any(not each.holds_turns for each in context.hosts.values() if each.name == context.host)
    earlier = _UNFINISHED.take(context.session, key) if may_be_ignored else None
    was_sent_back = event.was_sent_back or bool(earlier and earlier.turn == event.turn)

    def answers_for(editor: str) -> bool:
        """The main agent also answers for every subagent that is no longer at work."""
        return editor == key if key else not host.is_at_work(editor)

    end = ToolCall(cwd=context.cwd, reply=event.reply)
    verdict, goes_back = guards.end_turn(context, end, _actor(host), answers_for, was_sent_back=was_sent_back)
    if not verdict:
        return Outcome()
    notice = f"{NAME}: {verdict.for_user()}"
    if may_be_ignored and verdict.level != "warn":
        _UNFINISHED.set(context.session, _Unfinished(event.turn, key, verdict.afterwards()), key)
        # An agent that cannot be recorded as sent back could be sent back for ever.
        goes_back = goes_back and _UNFINISHED.get(context.session, key) is not None
    if not goes_back:
        return Outcome(notice=notice)
    reason = host.spell(verdict.sending_back(is_subagent=bool(key)))
    return Outcome(notice=notice if may_be_ignored else "", decision="send_back", reason=reason)


def begin_run(host: Adapter, event: Start) -> list[str]:
    """Returns what earlier runs, and their subagents, could not be sent back for."""
    if host.agent.key:
        return []
    note_run(host.context, event.turn, is_prompted=event.is_prompted)
    session = host.context.session
    lines = []
    for note in _UNFINISHED.all(session):
        if note.turn != event.turn and _UNFINISHED.take(session, note.agent_key):
            lines.append(f"{note.line}\n")
            guards.close_edits(host.context, note.agent_key.__eq__)
    return lines


def _actor(host: Adapter) -> Actor:
    """A guard holds in a group chat too, even one on a rule that is not delivered there."""
    agent = host.agent
    audience = cache(lambda: subagents.audience_of(host.context, agent._replace(is_public=False)))
    return Actor(lambda rule: audience().is_addressed(rule), agent.key, agent.title)


def spare_later_hooks(host: Adapter, hook: str, outcome: Outcome) -> None:
    """Leaves the notes by which a call, or its result, exits early where it can concern no rule."""
    context = host.context
    if call_id := host.text("tool_use_id"):
        note: Json = {"tools": host.plain_tools, "signs": host.signs_of_work}
        idle.note_call(context.home, host.payload, note, is_settled=not guards.is_awaited(context, call_id))
    here = context.project and context.project.path
    # In another project than its briefing's, a later call is to bring that project's rules.
    if any(outcome) or subagents.project_briefed_on(context, host.agent) != here:
        return
    layout = context.store.layout
    repository = find_repository(context.cwd, context.home)
    top = repository.checkout if repository else os.path.realpath(context.cwd)
    ours = [os.path.realpath(path) for path in (layout.root, layout.rules, state_home(context.home))]
    if any(is_inside(top, path) or is_inside(path, top) for path in ours):
        return
    watched = [layout.rules, layout.settings, layout.intent, layout.parked]
    watched += map(layout.record_file, layout.rule_files())
    watched += [os.path.join(top, TEAM_FILE), os.path.join(top, ".git", "config")]
    watched.append(os.path.join(state_home(context.home), "workspace"))
    stamps = idle.stamps(watched)  # First, so that a rule which comes meanwhile voids the note.
    if tools := _unwatched_tools(host):
        note = {"tools": tools, "signs": host.signs_of_work, "top": top, "stamps": stamps}
        idle.leave_note(context.home, hook, host.payload, note)


def _unwatched_tools(host: Adapter) -> list[str]:
    context = host.context
    index = context.store.index()
    # Outside a repository, a wildcard can reach into any of those below.
    is_anywhere = not find_repository(context.cwd, context.home)
    rules = [
        r for r in (*index.guarded(), *index.with_paths()) if is_anywhere or holds_in(r, context.project)
    ]
    if any(rule["paths"] for rule in rules):
        return []
    entries, notices = entries_of(rules)
    tools = host.passive_tools if rules else host.plain_tools
    return [
        tool for tool in tools if not notices and not any(entry.watches_passive(tool) for entry in entries)
    ]
