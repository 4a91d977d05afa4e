import sys
from typing import Annotated

import typer

from ..errors import InvalidInputError
from ..history import sweep as sweeping
from ..history.sweep_proposals import propose as store_proposals
from ..hosts import HOSTS
from ..review.intake import describe_proposal
from ..store.sessions import Session
from ..text.display import inert
from .common import open_context, say
from .piped import read_stdin


def sweep(
    call: typer.Context,
    host: Annotated[str, typer.Argument(metavar="HOST", help=f"One of {', '.join(HOSTS)}.")],
    propose: Annotated[
        bool,
        typer.Option("--propose", help="Read a JSON array of rules found in the last digest from stdin."),
    ] = False,
) -> None:
    """For an agent: print uncaptured prompts that may hold a rule."""
    context = open_context(call)
    if not (histories := context.histories(host)):
        here = " or ".join(history.name for history in context.histories())
        raise InvalidInputError(f"There is no host {host!r} here; name {here}.")
    store, session = context.store, Session(context.store.layout, f"sweep-{host}")
    if propose:
        for taken in store_proposals(store, histories[0], session, read_stdin()):
            print(inert(describe_proposal(taken)))
        context.note_write()
    elif digest := sweeping.sweep(store, histories[0], session):
        sys.stdout.write(digest)
    else:
        say(
            "Nothing new since the last sweep."
            if store.settings.sweep
            else "The settings turn the sweep off."
        )
