"""The helper behind `/reflect` in Claude Code. Not a public command: it changes with commands/reflect.md."""

import json
import sys
from typing import Optional

import typer

from ..errors import CorrectionMemoryError, InvalidInputError
from ..history import sweep_proposals
from ..history.chat_scan import scan_if_asked
from ..history.sweep import sweep
from ..hosts.claude_code.slash_commands import REFLECT_ARGUMENTS
from ..hosts.histories import find_histories
from ..hosts.place import Place
from ..model.record import Record
from ..review.batch import read_batch
from ..review.conversation import Conversation
from ..review.decision import Decision
from ..review.guarding import checked_guard
from ..review.intake import describe_proposal
from ..review.views.effect import guard_label
from ..review.views.notes import guard_hint
from ..store.sessions import Session
from ..store.snapshot import resolve
from ..text.display import inert
from .common import open_place

chat = typer.Typer()

_SCAN_SECONDS = 40


@chat.command()
def start(context: typer.Context, session: str) -> None:
    """Answers the arguments that the prompt hook saw. A failing exit would abort the slash command."""
    place = Place(context.obj)
    arguments = (Session(place.store.layout, session).take(REFLECT_ARGUMENTS) or {}).get("arguments", "")
    conversation = _conversation(place, session)
    try:
        scanned, arguments = scan_if_asked(place.store, arguments, _SCAN_SECONDS)
        print(scanned + conversation.answer(arguments))
    except (CorrectionMemoryError, OSError) as error:
        print(f"Not done: {inert(str(error))}")
        if not conversation.shown.ids and not conversation.shown.groups:
            print("\n" + conversation.answer(""))
    else:
        if not arguments.strip():
            _sweep(place, session)


@chat.command()
def say(context: typer.Context, session: str) -> None:
    """Answers what could follow `/reflect`, read from stdin."""
    print(_conversation(open_place(context), session).answer(sys.stdin.read()))


@chat.command()
def decide(context: typer.Context, session: str) -> None:
    """Carries out a batch of decisions, read from stdin."""
    print(_conversation(open_place(context), session).decide(read_batch(sys.stdin.read(), Decision)))


@chat.command()
def propose(context: typer.Context, session: str) -> None:
    """Stores the rules found in the sweep, a batch on stdin, and lists everything again."""
    place = open_place(context)
    for taken in sweep_proposals.propose(place.store, Session(place.store.layout, session), sys.stdin.read()):
        print(inert(describe_proposal(taken)))
    print("\n" + _conversation(place, session).answer(""))


@chat.command()
def replay(context: typer.Context, session: str) -> None:
    """For each `guard` decision on stdin, shows what it would have stopped. Turns nothing on."""
    place = open_place(context)
    shown, stored = _conversation(place, session).shown, place.store.read().records.values()
    for decision in read_batch(sys.stdin.read(), Decision):
        for record in (resolve(stored, shown.id_of(label)) for label in decision.ids):
            try:
                lines = _replayed(place, record, decision.guard or guard_hint(record))
            except InvalidInputError as error:
                lines = [str(error)]
            print(f"{record['id']}: " + "\n".join(map(inert, lines)))


def _replayed(place: Place, record: Record, guard: Optional[dict[str, str]]) -> list[str]:
    from ..history.replay import describe_replay

    if not guard:
        return ["no guard can be drafted from its words"]
    guard = checked_guard(record, guard)
    title = f"{guard_label(guard)}, as {json.dumps(guard, ensure_ascii=False)}"
    return [title, *describe_replay(place.store, record, guard).splitlines()]


def _sweep(place: Place, session: str) -> None:
    try:
        [history] = find_histories("claude")
        sys.stdout.write(sweep(place.store, history, Session(place.store.layout, session)))
    except (CorrectionMemoryError, OSError) as error:
        print(f"No sweep this time: {inert(str(error))}")


def _conversation(place: Place, session: str) -> Conversation:
    return Conversation(place.reviewer("claude"), Session(place.store.layout, session))
