"""Guards in a live session: the user's message, a call, its result, and the end of a turn.

Each step returns early, with nothing noted, unless a guard needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Optional

from ..ask import ask, can_ask, is_ignored
from ..context import Context, Said
from ..store.scope import holds_in
from ..store.sessions import Note
from ..text.display import inert, quoted
from . import allow, turn
from .call import CallResult, Guard, TooLarge, ToolCall
from .kinds import FOLLOW_UP, JUDGE, REPLY, kind_of
from .places import Places
from .verdict import Hit, Verdict, unchecked
from .watch import AWAITED, CALL_OF_HANDLE, Actor, Watch, entries_of

_ASKED_SECONDS = 10
_MESSAGES_FOR_THE_JUDGE = 3


class _Turn(NamedTuple):
    id: str


class _Quote(NamedTuple):
    quote: Optional[str]  # noqa: UP045


_RUNNING_TURN = Note("running-turn", _Turn)


def note_message(context: Context, said: Said) -> None:
    """Takes a message from whoever drives the session. One typed in mid-turn has the running turn's id."""
    is_report = said.text.startswith("<") and not said.words  # Of a task in the background.
    if is_report or not (watch := _watch(context)) or not watch.is_listening:
        return
    is_in_dialog = bool(said.question or said.refused)
    is_new_turn = not is_in_dialog and (
        not said.turn or _RUNNING_TURN.get(context.session) != _Turn(said.turn)
    )
    if is_new_turn:
        _RUNNING_TURN.set(context.session, _Turn(said.turn))
        _start_turn(context, watch)
    watch.note_message(said.text, said.question, is_new_turn=is_new_turn)


def check_call(context: Context, call: ToolCall, actor: Actor, call_id: str) -> Verdict | None:
    """Returns None unless something objects."""
    call.launchers = context.store.settings.launchers
    hits: list[Hit] = []
    if watch := _watch(context):
        hits = [objection.hit() for objection in watch.check(call, actor, call_id)]
        hits += _report(context, watch)
        if judged := [entry.rule for entry in watch.entries if entry.kind is JUDGE]:
            places = watch.places.touched(call)
            roots = [p.root for p in places if any(holds_in(rule, p.project) for rule in judged)]
            if roots:
                turn.note_call(context.session, call, call_id, roots)
    return allow.decide(context, call, hits, actor.name, call_id)


def note_result(context: Context, call_id: str, result: CallResult, actor: Actor) -> str:
    """Returns what to tell the agent, if the call turns out to have made a forbidden change."""
    if not is_awaited(context, call_id):
        return ""
    was_allowed = allow.note_result(context, call_id, result.has_run)
    turn.note_result(context.session, call_id, result)
    if not (watch := _watch(context)):
        return ""
    hits = [objection.hit() for objection in watch.finish(call_id, result, actor)]
    _report(context, watch)
    verdict = allow.decide(context, ToolCall(cwd=context.cwd), hits, actor.name) if not was_allowed else None
    if not verdict:
        return ""
    context.messages.append(f"correction-memory: {verdict.for_user()}")
    return verdict.after_the_call()


def is_awaited(context: Context, call_id: str) -> bool:
    notes = (AWAITED, CALL_OF_HANDLE, turn.UNFINISHED)
    return any(note.get(context.session, call_id) for note in notes) or allow.awaits(context, call_id)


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
    hits = [objection.hit() for objection in watch.shortfalls(end, actor, answers_for)]
    _report(context, watch)
    if was_sent_back:
        hits = allow.unlifted(context, hits)
        verdict = Verdict(end, hits) if hits else None
    else:
        verdict = allow.decide(context, end, hits, actor.name)
    goes_back = bool(verdict and verdict.level != "warn" and not was_sent_back)
    if not goes_back and not actor.key:  # What a subagent leaves undone falls to the main agent.
        watch.close_turn(answers_for, may_pause=True)
        _RUNNING_TURN.take(context.session)
        _start_turn(context, watch)
    return verdict, goes_back


def close_turn(context: Context, answers_for: Callable[[str], bool]) -> None:
    """Closes a turn that ended although the agent was to be sent back."""
    if watch := _watch(context):
        watch.close_turn(answers_for)


def current_turn(context: Context, reply: str) -> turn.Turn:
    watch = _watch(context)
    messages = [
        f"{message.previous}\n{message.text}" if message.is_answer else message.text
        for message in (watch.requests.since(0) if watch else ())
        if message.text
    ]
    return turn.current_turn(context.session, messages[-_MESSAGES_FOR_THE_JUDGE:], reply)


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
    tasks = {"judge" for entry in entries if entry.kind is JUDGE}
    tasks.update("asked" for entry in entries if entry.guard.get("unless_asked"))

    def keeps_words(text: str) -> bool:
        return any(can_ask(context, task) for task in tasks) and not is_ignored(context.store.settings, text)

    def asker(data: dict[str, Any]) -> str | None:
        answer = ask(context, "asked", data, _Quote, seconds=_ASKED_SECONDS)
        return answer.quote if answer else None

    places = Places(context.home, context.project)
    return Watch(entries, context.session, places, asker=asker, keeps_words=keeps_words)


def _start_turn(context: Context, watch: Watch) -> None:
    if any(entry.kind is JUDGE for entry in watch.entries):
        turn.start_turn(context.session)


def _report(context: Context, watch: Watch) -> list[Hit]:
    """Tells the user of what went past a guard. Returns the objections to a call that is too large."""
    for notice in watch.broken:
        context.fault(notice)
    for entry, quote in watch.let_through:
        rule = quoted(entry.rule["correction"], 80)
        line = f"Your rule {rule} let a call through, since you said {quoted(quote, 160)}."
        context.messages.append(f"correction-memory: {inert(line)}")
    for entry, error in [pair for pair in watch.unchecked if not isinstance(pair[1], TooLarge)][:1]:
        notice = f"The guard on rule {entry.rule['id']} let a call through unchecked: {error}."
        told = len(context.messages)
        context.fault(notice)
        if len(context.messages) == told:  # A fault is told once, but this is told every time.
            context.messages.append(f"correction-memory: {notice}")
    return [unchecked(e.rule, e.guard, error) for e, error in watch.unchecked if isinstance(error, TooLarge)]
