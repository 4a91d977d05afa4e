"""The helper behind `/reflect` in Claude Code. Not a public command: it changes with commands/reflect.md."""

import json
import sys
from typing import Optional

import typer

from ..app.chat_scan import scan_if_asked, scan_in_background
from ..app.context import Context
from ..app.reviewing import reviewer_for
from ..errors import CorrectionMemoryError, InvalidInputError
from ..history import sweep_proposals
from ..history.sweep import sweep
from ..hosts.claude_code.slash_commands import REFLECT_ARGUMENTS
from ..hosts.registry import HOSTS
from ..model.record import Record
from ..review.batch import read_batch
from ..review.conversation import Conversation
from ..review.decision import Decision
from ..review.guarding import checked_guard
from ..review.intake import describe_proposal
from ..review.views.effect import guard_label
from ..review.views.notes import guard_hint
from ..store.snapshot import resolve
from ..text.display import inert
from .common import open_context

chat = typer.Typer()

_SCAN_SECONDS = 40


@chat.command()
def start(call: typer.Context, session: str) -> None:
    """Answers the arguments that the prompt hook saw. A failing exit would abort the slash command."""
    context = _in_session(Context.here(HOSTS, call.obj), session)
    arguments = (context.session.take(REFLECT_ARGUMENTS) or {}).get("arguments", "")
    conversation = _conversation(context)
    try:
        scanned, arguments = scan_if_asked(context, arguments, _SCAN_SECONDS)
        print(scanned + conversation.answer(arguments))
    except (CorrectionMemoryError, OSError) as error:
        print(f"Not done: {inert(str(error))}")
        if not conversation.shown.ids and not conversation.shown.groups:
            print("\n" + conversation.answer(""))
    else:
        if not arguments.strip():
            _sweep(context)


@chat.command()
def say(call: typer.Context, session: str) -> None:
    """Answers what could follow `/reflect`, read from stdin."""
    print(_conversation(_in_session(open_context(call), session)).answer(sys.stdin.read()))


@chat.command()
def decide(call: typer.Context, session: str) -> None:
    """Carries out a batch of decisions, read from stdin."""
    print(
        _conversation(_in_session(open_context(call), session)).decide(read_batch(sys.stdin.read(), Decision))
    )


@chat.command()
def propose(call: typer.Context, session: str) -> None:
    """Stores the rules found in the sweep, a batch on stdin, and lists everything again."""
    context = _in_session(open_context(call), session)
    for taken in sweep_proposals.propose(
        context.store, context.histories(context.host)[0], context.session, sys.stdin.read()
    ):
        print(inert(describe_proposal(taken)))
    print("\n" + _conversation(context).answer(""))


@chat.command()
def replay(call: typer.Context, session: str) -> None:
    """For each `guard` decision on stdin, shows what it would have stopped. Turns nothing on."""
    context = _in_session(open_context(call), session)
    shown, stored = _conversation(context).shown, context.store.read().records.values()
    for decision in read_batch(sys.stdin.read(), Decision):
        for record in (resolve(stored, shown.id_of(label)) for label in decision.ids):
            try:
                lines = _replayed(context, record, decision.guard or guard_hint(record))
            except InvalidInputError as error:
                lines = [str(error)]
            print(f"{record['id']}: " + "\n".join(map(inert, lines)))


@chat.command()
def scan(call: typer.Context) -> None:
    """The process that a chat detaches, so that a scan can outlast its reply."""
    scan_in_background(Context.here(HOSTS, call.obj))


def _in_session(context: Context, session: str) -> Context:
    context.join(session)
    context.host = "claude"
    return context


def _replayed(context: Context, record: Record, guard: Optional[dict[str, str]]) -> list[str]:
    from ..history.replay import describe_replay

    if not guard:
        return ["no guard can be drafted from its words"]
    guard = checked_guard(record, guard)
    title = f"{guard_label(guard)}, as {json.dumps(guard, ensure_ascii=False)}"
    return [title, *describe_replay(context.store, context.histories(), record, guard).splitlines()]


def _sweep(context: Context) -> None:
    try:
        sys.stdout.write(sweep(context.store, context.histories(context.host)[0], context.session))
    except (CorrectionMemoryError, OSError) as error:
        print(f"No sweep this time: {inert(str(error))}")


def _conversation(context: Context) -> Conversation:
    return Conversation(reviewer_for(context), context.session)
