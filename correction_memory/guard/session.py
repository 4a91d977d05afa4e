"""Guards in a live session: a call, its result, and the end of a turn.

Each step returns early, with nothing noted, unless a guard needs it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..context import Context
from ..store.sessions import Note
from ..text.display import inert, quoted
from . import allow, turn
from .call import CallResult, Guard, TooLarge, ToolCall
from .check import Entry
from .kinds import FOLLOW_UP, JUDGE, REPLY, kind_of
from .places import Places
from .verdict import Hit, Verdict
from .watch import AWAITED, CALL_OF_HANDLE, Actor, Watch, entries_of


class _Turn(NamedTuple):
    id: str


_JUDGED = Note("judged", _Turn)
_UNJUDGED = Note("unjudged", _Turn)  # The first, since the judge last answered.


def check_call(context: Context, call: ToolCall, actor: Actor, call_id: str) -> Verdict | None:
    """Returns None unless something objects."""
    call.launchers = context.store.settings.launchers
    hits: list[Hit] = []
    if watch := _watch(context):
        hits = watch.check(call, actor, call_id) + _report(context, watch)
        turn.note_call(context.session, watch, call, actor, call_id)
    return allow.decide(context, call, hits, actor.name, call_id)


def note_result(context: Context, call_id: str, result: CallResult, actor: Actor) -> str:
    """Returns what to tell the agent, if the call turns out to have made a forbidden change."""
    if not is_awaited(context, call_id):
        return ""
    was_allowed = allow.note_result(context, call_id, result.has_run)
    turn.note_result(context.session, call_id, result)
    if not (watch := _watch(context)):
        return ""
    hits = watch.finish(call_id, result, actor)
    _report(context, watch)
    verdict = allow.decide(context, ToolCall(cwd=context.cwd), hits, actor.name) if not was_allowed else None
    if not verdict:
        return ""
    context.messages.append(f"correction-memory: {verdict.for_user()}")
    return verdict.after_the_call()


def is_awaited(context: Context, call_id: str) -> bool:
    notes = (AWAITED, CALL_OF_HANDLE, turn.UNFINISHED, allow.OVERRIDING)
    return any(note.get(context.session, call_id) for note in notes)


def awaited_commands(context: Context) -> list[str]:
    """Returns the ids of the shell calls whose result a guard still waits for."""
    awaited = AWAITED.all(context.session) if context.store.index().guarded() else []
    return [each.call_id for each in awaited if each.is_shell]


def end_turn(
    context: Context, end: ToolCall, actor: Actor, answers_for: Callable[[str], bool], *, was_sent_back: bool
) -> tuple[Verdict | None, bool]:
    """Returns what objects to ending with this reply, and whether the agent is to be sent back for it.

    That happens once a turn. `answers_for` says whose edits count, by their actor's key.
    """
    if not (watch := _watch(context)):
        return None, False
    ended = time.monotonic()
    hits = watch.shortfalls(end, actor, answers_for)
    _report(context, watch)
    if not actor.key:
        judged = _judge_turn(context, watch, end.reply, ended)
        hits += [hit for hit in judged if hit.strictness != "warn"]
        warnings = [hit for hit in judged if hit.strictness == "warn"]
        if told := allow.decide(context, end, warnings, actor.name):
            context.messages.append(f"correction-memory: {inert(told.for_user())}")
    if was_sent_back:
        hits = allow.unlifted(context, hits)
        verdict = Verdict(hits, context.store.label) if hits else None
    else:
        verdict = allow.decide(context, end, hits, actor.name)
    goes_back = bool(verdict and verdict.level != "warn" and not was_sent_back)
    if not goes_back and not actor.key:  # What a subagent leaves undone falls to the main agent.
        watch.close_turn(answers_for)
    return verdict, goes_back


def close_edits(context: Context, answers_for: Callable[[str], bool]) -> None:
    """Closes those of a turn that ended although the agent was to be sent back."""
    if watch := _watch(context):
        watch.close_edits(answers_for)


def caveats(context: Context, guards: Sequence[Guard]) -> list[str]:
    """Returns what the user should know of their hosts as they add these guards."""
    if not {FOLLOW_UP, REPLY}.intersection(map(kind_of, guards)):
        return []
    return [
        f"{host.registration(context.home).title} cannot send back an agent that has run a command or edited "
        "a file. There, the agent is told with its next turn."
        for host in context.hosts.values()
        if not host.holds_turns and host.is_in_use(context)
    ]


def _watch(context: Context) -> Watch | None:
    entries, notices = entries_of(context.store.index().guarded(), context.unseen)
    for notice in notices:
        context.fault(notice)
    if not entries:
        return None
    return Watch(entries, context.session, Places(context.home, context.project), context=context)


def _judge_turn(context: Context, watch: Watch, reply: str, ended: float) -> list[Hit]:
    """Asks once a turn. A breach that the agent cannot repair is only a warning, at any level."""
    session = context.session
    hits = allow.unlifted(context, [Hit(entry) for entry in watch.of_kind(JUDGE)])
    began = watch.conversation.turn.at if hits else 0
    if not hits or _JUDGED.get(session) == _Turn(str(began)):
        return []
    from . import judge  # No other hook needs it.

    _JUDGED.set(session, _Turn(str(began)))
    messages = [
        judge.turn_message(each.text, each.previous) for each in watch.conversation.messages() if each.text
    ]
    work = judge.current_turn(session, began, messages, reply)
    entries = [hit.entry for hit in hits]
    entries = [e for e in entries if judge.concerns(work, e.rule, e.guard, has_visited=watch.has_visited(e))]
    if not entries:
        return []
    rules = list({entry.rule["id"]: entry.rule for entry in entries}.values())
    evidence = judge.evidence_of(work, [(entry.rule, entry.guard) for entry in entries])
    seconds = judge.SECONDS_FOR_A_TURN - (time.monotonic() - ended)
    breaches = judge.judge(context, rules, evidence, max(1, seconds))
    if breaches is not None:
        _UNJUDGED.take(session)
    elif not _UNJUDGED.get(session):
        _UNJUDGED.set(session, _Turn(str(began)))
        cause = judge.why_unanswered(context)
        context.messages.append(
            f"correction-memory: This turn was not judged: {inert(cause)}. Until a model answers again, "
            "your judged rules are delivered but not checked. `correction-memory doctor` says more."
        )
    return [
        Hit(entry, breach.describe(), level="" if breach.is_repairable else "warn")
        for breach in breaches or ()
        for entry in entries
        if entry.rule is breach.rule and not judge.is_outside_its_rule(breach, work)
    ]


def _report(context: Context, watch: Watch) -> list[Hit]:
    """Tells the user of what went past a guard. Returns the objections to a call that is too large."""
    for notice in watch.broken:
        context.fault(notice)
    for entry, quote in watch.let_through.items():
        rule = quoted(entry.rule["correction"], 80)
        line = f"Your rule {rule} let a call through, since you said {quoted(quote, 160)}."
        context.messages.append(f"correction-memory: {inert(line)}")
    too_large = {entry: error for entry, error in watch.unchecked.items() if isinstance(error, TooLarge)}
    for entry, error in [pair for pair in watch.unchecked.items() if pair[0] not in too_large][:1]:
        notice = f"The guard on rule {entry.rule['id']} let a call through unchecked: {error}."
        told = len(context.messages)
        context.fault(notice)
        if len(context.messages) == told:  # A fault is told once, but this is told every time.
            context.messages.append(f"correction-memory: {notice}")
    return [_in_doubt(entry, error) for entry, error in too_large.items()]


def _in_doubt(entry: Entry, error: TooLarge) -> Hit:
    """The user decides about a call that is too large to check."""
    level = "warn" if entry.guard["level"] == "warn" else "ask"
    return Hit(entry, "Smaller calls can be.", level=level, doubt=str(error))
