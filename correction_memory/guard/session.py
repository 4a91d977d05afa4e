"""Guards in a live session: the user's message, a call, its result, and the end of a turn.

Each step returns early, with little imported and nothing noted, unless a guard needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..capture.own_words import own_words
from ..context import Context
from ..deliver.audience import Audience
from ..project import checkout_holding
from ..store.evidence import note_guard_hit
from ..store.records import Rule
from ..workspace import state_home
from .asked import hear, hear_offer, phrases_of
from .call import Guard, GuardError, Outcome, ToolCall
from .kinds import FOLLOW_UP, REPLY, kind_of
from .progress import AWAITED, apply_result, take_awaited
from .tampering import tampering
from .verdict import Hit, Verdict
from .watch import Roster, Watch


class Actor:
    """An agent of the session. `key` tells it from the others, and is empty for the main one.

    Its audience and its name are worked out only if a guard objects.
    """

    def __init__(self, audience: Callable[[], Audience], name: Callable[[], str], key: str = "") -> None:
        self._audience = audience
        self.name = name
        self.key = key

    def is_meant(self, rule: Rule) -> bool:
        return self._audience().is_meant(rule)


def note_message(context: Context, text: str, is_typed: Callable[[], bool], question: str = "") -> None:
    """For `unless_asked`. `question` is the agent's, if the text answers one in the middle of a turn."""
    guarded = context.store.index().guarded()
    if not any("unless_asked" in guard for r in guarded for guard in r["guards"] if isinstance(guard, dict)):
        return

    name, _, rest = text.partition(" ")
    if name[:1] in ("/", "$") and "/" not in name[1:]:  # /commit-push asks for both.
        text = f"{name[1:].rpartition(':')[2].replace('-', ', ')}, {rest}"
    if (words := own_words(text)) and is_typed():
        if question:
            hear_offer(context.session, question, phrases_of(guarded))
        hear(context.session, words, phrases_of(guarded))


def rooted(context: Context, call: ToolCall) -> ToolCall:
    """The call, with its globs starting at the project's checkout, or at the worktree that it edits."""
    if project := context.project:
        edited = call.edits[0].path if call.edits else ""
        call.root = checkout_holding(edited, project, context.home)
    return call


def check_call(context: Context, call: ToolCall, actor: Actor, call_id: str) -> Verdict | None:
    """None unless something objects."""
    call.launchers = context.store.settings.launchers
    hits = []
    if guarded := context.store.index().guarded():
        watch = _watch(context, guarded)
        hits = watch.check(call, actor.is_meant, call_id, actor.key)
        _report(context, watch)
    tampers = tampering_in(context, call)
    if not hits and not tampers:
        return None

    verdict = Verdict(call, [Hit(hit.rule, hit.guard) for hit in hits], tampers)
    _count(context, verdict.rules(), actor)
    return verdict


def tampering_in(context: Context, call: ToolCall) -> str:
    if not call.command and not call.edits:
        return ""

    layout = context.store.layout
    try:
        return tampering(call, (layout.rules, layout.settings, state_home(context.home)))
    except GuardError:  # Such as before the parser is installed, when no call may be held up.
        return ""


def note_result(context: Context, call_id: str, read: Callable[[], tuple[Outcome, str]]) -> None:
    """`read` gives the outcome and the output. It is called only for a call that a guard follows."""
    if awaited := take_awaited(context.session, call_id):
        apply_result(context.session, awaited, *read())


def awaited_commands(context: Context) -> list[str]:
    """The ids of the shell calls whose result a guard still waits for."""
    session = context.session
    names = session.names(AWAITED) if context.store.index().guarded() else ()
    return [name.removeprefix(AWAITED) for name in names if (session.get(name) or {}).get("is_shell")]


def end_turn(
    context: Context,
    end: ToolCall,
    actor: Actor,
    answers_for: Callable[[str], bool],
    *,
    was_sent_back: bool,
) -> tuple[Verdict | None, bool]:
    """What objects to ending with this reply, and whether the agent is to be sent back for it.

    That happens once a turn. `answers_for` says whose edits count, by their actor's key.
    """
    guarded = context.store.index().guarded()
    if not guarded:
        return None, False

    watch = _watch(context, guarded)
    hits = watch.shortfalls(end, actor.is_meant, answers_for)
    _report(context, watch)
    verdict = Verdict(end, [Hit(hit.rule, hit.guard) for hit in hits]) if hits else None
    goes_back = bool(verdict and verdict.level != "warn" and not was_sent_back)
    if verdict and not was_sent_back:
        _count(context, verdict.rules(), actor)
    if not actor.key:  # What a subagent leaves undone falls to the main agent.
        if phrases := phrases_of(guarded):
            hear_offer(context.session, end.reply, phrases)
        if not goes_back:
            watch.close_turn(answers_for)
    return verdict, goes_back


def objection(
    context: Context, reply: str, actor: Actor, is_at_work: Callable[[str], bool], *, was_sent_back: bool
) -> str:
    """For a host that holds turns: what to send the agent back with, or else a word to the user.

    The main agent answers for the edits of every subagent that is no longer at work.
    """

    verdict, goes_back = end_turn(
        context,
        ToolCall(cwd=context.cwd, reply=reply),
        actor,
        lambda editor: editor == actor.key if actor.key else not is_at_work(editor),
        was_sent_back=was_sent_back,
    )
    if verdict and goes_back:
        return verdict.sending_back(is_subagent=bool(actor.key))
    context.messages += [f"correction-memory: {verdict.for_user()}"] if verdict else []
    return ""


def close_turn(context: Context, answers_for: Callable[[str], bool]) -> None:
    """For a turn that ended although the agent was to be sent back."""
    _watch(context, context.store.index().guarded()).close_turn(answers_for)


def caveats(context: Context, guards: Sequence[Guard]) -> list[str]:
    """What the user should know as they add these guards, of the hosts that they use."""

    if not {FOLLOW_UP, REPLY}.intersection(map(kind_of, guards)):
        return []
    return [
        f"{host.registration(context.home).title} cannot send back an agent that has run a command or edited "
        "a file. There, the agent is told with its next turn."
        for host in context.hosts.values()
        if not host.holds_turns and host.is_in_use(context)
    ]


def _watch(context: Context, rules: Sequence[Rule]) -> Watch:

    return Watch(Roster(rules), context.session)


def _report(context: Context, watch: Watch) -> None:
    """A broken guard is told of once, and a call that slipped through every time."""
    for notice in watch.broken:
        context.fault(notice)
    for entry, error in watch.unchecked[:1]:
        notice = f"The guard on rule {entry.rule['id']} let a call through unchecked: {error}."
        told = len(context.messages)
        context.fault(notice)
        if len(context.messages) == told:
            context.messages.append(f"correction-memory: {notice}")


def _count(context: Context, rules: Sequence[tuple[str, Rule]], actor: Actor) -> None:

    for level, rule in rules:
        note_guard_hit(context.store.layout, context.store.now(), rule["id"], level, actor.name())
