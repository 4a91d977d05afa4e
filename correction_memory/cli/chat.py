"""The helper behind `/reflect` in Claude Code. Not a public command: it changes with commands/reflect.md."""

import json
import sys
from typing import Optional

import typer

from ..guard.call import GuardError
from ..guard.check import validate
from ..hosts.claude_code.slash_commands import REFLECT_ARGUMENTS
from ..hosts.history import sweep_proposals
from ..hosts.history.chat_scan import scan_if_asked
from ..hosts.history.hosts import find_histories
from ..hosts.history.sweep import sweep
from ..hosts.place import Place
from ..review.batch import read_batch
from ..review.conversation import Conversation
from ..review.decision import Decision
from ..review.effect import guard_label
from ..review.intake import describe_proposal
from ..review.notes import guard_hint
from ..store.errors import CorrectionMemoryError
from ..store.sessions import Session
from ..store.snapshot import resolve
from ..store.text import inert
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
    from ..hosts.history.replay import describe_replay

    place = open_place(context)
    shown, stored = _conversation(place, session).shown, place.store.read().records.values()
    for decision in read_batch(sys.stdin.read(), Decision):
        for record in (resolve(stored, shown.id_of(label)) for label in decision.ids):
            spec = {"level": "ask", **decision.guard} if decision.guard else guard_hint(record)
            if problem := _problem_with(spec):
                print(f"{record['id']}: {inert(problem)}")
            elif spec:
                print(
                    inert(f"{record['id']}: {guard_label(spec)}, as {json.dumps(spec, ensure_ascii=False)}")
                )
                print("\n".join(map(inert, describe_replay(place.store, record, spec).splitlines())))


def _sweep(place: Place, session: str) -> None:
    try:
        [history] = find_histories("claude")
        sys.stdout.write(sweep(place.store, history, Session(place.store.layout, session)))
    except (CorrectionMemoryError, OSError) as error:
        print(f"No sweep this time: {inert(str(error))}")


def _problem_with(spec: Optional[dict[str, str]]) -> str:
    if not spec:
        return "no guard can be drafted from its words"
    try:
        validate(spec)
    except GuardError as error:
        return str(error)
    return ""


def _conversation(place: Place, session: str) -> Conversation:
    return Conversation(place.reviewer("claude"), Session(place.store.layout, session))
