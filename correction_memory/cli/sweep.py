import sys
from typing import Annotated

import typer

from ..app.locate import record_first_write
from ..errors import InvalidInputError
from ..history import sweep as sweeping
from ..history.sweep_proposals import propose as store_proposals
from ..hosts.histories import find_histories
from ..review.intake import describe_proposal
from ..store.sessions import Session
from ..text.display import inert
from .common import open_place, say


def sweep(
    context: typer.Context,
    host: Annotated[str, typer.Argument(metavar="HOST", help="claude or openclaw.")],
    propose: Annotated[
        bool,
        typer.Option("--propose", help="Read a JSON array of rules found in the last digest from stdin."),
    ] = False,
) -> None:
    """For an agent: print uncaptured prompts that may hold a rule."""
    place = open_place(context)
    if not (histories := find_histories(host)):
        raise InvalidInputError(f"There is no host {host!r} here; name claude, or openclaw if it is on PATH.")
    store, session = place.store, Session(place.store.layout, f"sweep-{host}")
    if propose:
        for taken in store_proposals(store, session, sys.stdin.read()):
            print(inert(describe_proposal(taken)))
        record_first_write(place.home, place.workspace)
    elif digest := sweeping.sweep(store, histories[0], session):
        sys.stdout.write(digest)
    else:
        say(
            "Nothing new since the last sweep."
            if store.settings.sweep
            else "The settings turn the sweep off."
        )
