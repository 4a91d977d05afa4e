"""The one order of work for every host's events, with the fallbacks for what a host cannot do."""

from __future__ import annotations

import time
from functools import cache
from typing import NamedTuple

from ..capture import listener_news
from ..commands.reply import Reply
from ..context import Said
from ..deliver import preamble, subagents
from ..deliver import session as delivery
from ..deliver.file_rules import brief_on_call, other_projects
from ..deliver.main_agent import MainAgent
from ..guard import session as guards
from ..guard.allow import allow
from ..guard.call import CallResult, ToolCall
from ..guard.watch import Actor
from ..share.team_watch import refresh_project
from ..store.sessions import Note
from ..text.own_words import own_words
from .adapter import Adapter, Call, Command, Event, Outcome, Result, Spawn, Start, TurnEnd
from .payload import NAME

_NOT_THE_USER = (
    "A program drives this session, so only a terminal can change your rules. "
    "Run `correction-memory reflect` there."
)
_LISTENER_SECONDS_AT_TURN_END = 5
_LISTENER_SECONDS_BEFORE_COMMAND = 8
_AFTER_ALLOW = "If a call was allowed, make it again now, and go on with your work."


class _Unfinished(NamedTuple):
    """An agent was to be sent back, in a host that may ignore that."""

    turn: str
    agent_key: str
    line: str


_UNFINISHED = Note("unfinished", _Unfinished)


def handle(host: Adapter, event: Event | None) -> Outcome:
    context = host.context
    # Without a person at the screen, the one telling would be lost.
    refresh_project(
        context, context.project, can_tell=isinstance(event, (Start, Said, Command)) and context.is_watched
    )
    reports = [guards.note_result(context, *finished, _actor(host)) for finished in host.finished()]
    heard = [_hear(host, said) for said in host.overheard()]
    return _joined(*map(Outcome, reports), *heard, _answer(host, event))


def _answer(host: Adapter, event: Event | None) -> Outcome:
    context = host.context
    if isinstance(event, Start):
        return _start(host, event)
    if isinstance(event, Said):
        return _prompt(host, event)
    if isinstance(event, Command):
        return _command(host, event)
    if isinstance(event, Call):
        return _call(host, event)
    if isinstance(event, Result):
        return _result(host, event)
    if isinstance(event, Spawn):
        return Outcome(subagents.brief_at_start(context, host.agent, event.turn, host.inherited()))
    if isinstance(event, TurnEnd):
        deadline = time.monotonic() + _LISTENER_SECONDS_AT_TURN_END
        return _with_listener_news(host, _end_turn(host, event), deadline)
    return Outcome()


def _start(host: Adapter, event: Start) -> Outcome:
    context = host.context
    context.report_problems(context.store.index().problems)
    if event.source == "run":
        rules = subagents.brief_run(context, host.agent, event.task)
        return Outcome(preamble.joined(rules, *_left_unfinished(host, event.turn)))
    rules = ""
    if event.source != "continue":
        inherited = host.inherited() if event.source == "fork" else ""
        main_agent = MainAgent(context, subagents.audience_of(context, host.agent, inherited))
        rules = main_agent.start(remembers=event.source in ("resume", "fork"), is_copy=event.source == "fork")
    reminder = delivery.remind(context) if event.source != "compact" else ""
    return Outcome(rules, notice=reminder and f"{NAME}: {reminder}")


def _prompt(host: Adapter, said: Said) -> Outcome:
    heard = _hear(host, said)
    subject = "" if said.text.startswith("<") else said.text  # What an agent reports is no new task.
    return _with_news(host, heard, subject)


def _hear(host: Adapter, said: Said) -> Outcome:
    """Whoever drives a session can ask for things, but only the user's words can make a rule live."""
    if said.author == "other":
        return Outcome()
    said = said._replace(words=own_words(said.text))
    guards.note_message(host.context, said)
    if said.question or said.is_expansion:
        return Outcome()
    from ..capture.hear import hear

    heard = hear(host.context, said)
    return Outcome(heard.note, notice=heard.notice)


def _with_news(host: Adapter, outcome: Outcome, subject: str) -> Outcome:
    """Adds the rules that have come or gone since the main agent was last told."""
    if host.briefs_every_run:
        return outcome
    context = host.context
    context.report_problems(context.store.index().problems)
    main_agent = MainAgent(context, subagents.audience_of(context, host.agent))
    news = main_agent.catch_up(subject, _room_beside(host, outcome.context), rewound=host.has_rewound())
    return outcome._replace(context=_paragraphs(outcome.context, news))


def _command(host: Adapter, command: Command) -> Outcome:
    if command.author == "other":
        return _with_news(host, Outcome(), "")
    if command.author == "driver" and command.name == "keep" and command.words and not command.refusal:
        order = f"remember: {command.words}"
        return _with_news(host, _hear(host, Said(order, "driver")), "")
    if command.refusal:
        reply = Reply(command.refusal)
    elif command.author == "driver" and command.name != "allow":
        reply = Reply(_NOT_THE_USER)
    else:
        reply = _run(host, command)
    reply.spell(host.spell)
    is_seen = host.is_surely_watched() and command.author == "user"
    # After `/allow` the agent has to try again, which takes a turn.
    if host.answers_commands and (host.briefs_every_run or (is_seen and command.name != "allow")):
        return Outcome(decision="answer", reason=reply.for_user())
    return _with_news(host, Outcome(reply.for_model(is_seen=is_seen), notice=reply.for_user()), "")


def _run(host: Adapter, command: Command) -> Reply:
    context = host.context
    if command.name == "allow":
        return Reply(allow(context, command.words), task=_AFTER_ALLOW)
    listener_news(context, _LISTENER_SECONDS_BEFORE_COMMAND)  # The command shows what came of it.
    try:
        from ..commands.chat import run_chat

        return run_chat(
            context,
            command.name,
            command.words,
            turn=command.turn,
            has_model=not host.answers_commands,
            is_private=host.answers_commands and host.briefs_every_run,
        )
    except ImportError:
        return Reply(context.redo_with_packages())


def _call(host: Adapter, event: Call) -> Outcome:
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
    room = _room_beside(host, outcome.context)
    rules = brief_on_call(context, host.agent, event.call, room, host.adds_on_read)
    return outcome._replace(context=_paragraphs(outcome.context, rules), task=task)


def _result(host: Adapter, event: Result) -> Outcome:
    for call_id in event.failed_spawns:
        subagents.cancel(host.context, call_id)
    outcomes = [_hear(host, said) for said in event.said]
    if event.batches:
        from ..commands.chat import run_batch

        turn = "" if host.agent.key else event.turn
        reply = sum((run_batch(host.context, turn, batch) for batch in event.batches), Reply())
        outcomes.append(Outcome(reply.for_model(is_seen=host.is_surely_watched()), notice=reply.for_user()))
    return _joined(*outcomes, Outcome())


def _end_turn(host: Adapter, event: TurnEnd) -> Outcome:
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


def _with_listener_news(host: Adapter, outcome: Outcome, deadline: float) -> Outcome:
    if host.agent.key or not host.speaks_at_turn_end:
        return outcome
    news = listener_news(host.context, deadline - time.monotonic())
    return outcome._replace(notice="\n".join(filter(None, [outcome.notice, news])))


def _left_unfinished(host: Adapter, turn: str) -> list[str]:
    """Returns what earlier runs, and their subagents, could not be sent back for."""
    session = host.context.session
    lines = []
    for note in () if host.agent.key else _UNFINISHED.all(session):
        if note.turn != turn and _UNFINISHED.take(session, note.agent_key):
            lines.append(f"{note.line}\n")
            guards.close_turn(host.context, note.agent_key.__eq__)
    return lines


def _actor(host: Adapter) -> Actor:
    """A guard holds in a group chat too, even one on a rule that is not delivered there."""
    agent = host.agent
    audience = cache(lambda: subagents.audience_of(host.context, agent._replace(is_public=False)))
    return Actor(lambda rule: audience().is_addressed(rule), agent.key, agent.title)


def _room_beside(host: Adapter, text: str) -> int:
    return host.room - preamble.size(text) - len("\n\n")


def _joined(*outcomes: Outcome) -> Outcome:
    """Returns the last outcome, with what all of them say."""
    notice = "\n".join(outcome.notice for outcome in outcomes if outcome.notice)
    return outcomes[-1]._replace(context=_paragraphs(*(each.context for each in outcomes)), notice=notice)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
