"""The one order of work for every host's events, with the fallbacks for what a host cannot do."""

from __future__ import annotations

import time

from ..capture import listener_news
from ..commands.reply import Reply
from ..context import Said
from ..deliver import preamble, subagents
from ..deliver import session as delivery
from ..deliver.main_agent import MainAgent
from ..share.team_watch import refresh_project
from ..text.own_words import own_words
from .adapter import Adapter, Call, Command, Event, Outcome, Result, Spawn, Start, TurnEnd, paragraphs
from .payload import NAME

_NOT_THE_USER = (
    "A program drives this session, so only a terminal can change your rules. "
    "Run `correction-memory reflect` there."
)
_LISTENER_SECONDS_AT_TURN_END = 5
_LISTENER_SECONDS_BEFORE_COMMAND = 8
# A host ends a hook after 20 seconds, and a command may replay past sessions once the model has answered.
_SECONDS_FOR_MODELS = 14
_AFTER_ALLOW = "If a call was allowed, make it again now, and go on with your work."


def handle(host: Adapter, event: Event | None) -> Outcome:
    context = host.context
    if not isinstance(event, TurnEnd):  # That hook has longer, and the judge keeps its own time.
        context.deadline = min(context.deadline, time.monotonic() + _SECONDS_FOR_MODELS)
    # Without a person at the screen, the one telling would be lost.
    refresh_project(
        context, context.project, can_tell=isinstance(event, (Start, Said, Command)) and context.is_watched
    )
    reports = []
    if results := list(host.finished()):
        from .work import reports_on

        reports = reports_on(host, results)
    heard = [_hear(host, said) for said in host.overheard()]
    return _joined(*reports, *heard, _answer(host, event))


def _answer(host: Adapter, event: Event | None) -> Outcome:
    context = host.context
    if isinstance(event, Start):
        return _start(host, event)
    if isinstance(event, Said):
        return _prompt(host, event)
    if isinstance(event, Command):
        return _command(host, event)
    if isinstance(event, Result):
        return _result(host, event)
    if isinstance(event, Spawn):
        return Outcome(subagents.brief_at_start(context, host.agent, event.turn, host.inherited()))
    if event is None:
        return Outcome()
    from . import work

    if isinstance(event, Call):
        return work.call(host, event)
    deadline = time.monotonic() + _LISTENER_SECONDS_AT_TURN_END
    return _with_listener_news(host, work.end_turn(host, event), deadline)


def _start(host: Adapter, event: Start) -> Outcome:
    context = host.context
    context.report_problems(context.store.index().problems)
    if event.source == "run":
        from .work import begin_run

        rules = subagents.brief_run(context, host.agent, event.task)
        return Outcome(preamble.joined(rules, *begin_run(host, event)))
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
    if host.context.store.index().guarded():
        from ..guard.conversation import note_message

        note_message(host.context, said, may_begin_turn=not host.briefs_every_run)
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
    news = main_agent.catch_up(subject, host.room_beside(outcome.context), rewound=host.has_rewound())
    return outcome._replace(context=paragraphs(outcome.context, news))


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
        from ..guard.allow import allow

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


def _with_listener_news(host: Adapter, outcome: Outcome, deadline: float) -> Outcome:
    if host.agent.key or not host.speaks_at_turn_end:
        return outcome
    news = listener_news(host.context, deadline - time.monotonic())
    return outcome._replace(notice="\n".join(filter(None, [outcome.notice, news])))


def _joined(*outcomes: Outcome) -> Outcome:
    """Returns the last outcome, with what all of them say."""
    notice = "\n".join(outcome.notice for outcome in outcomes if outcome.notice)
    return outcomes[-1]._replace(context=paragraphs(*(each.context for each in outcomes)), notice=notice)
