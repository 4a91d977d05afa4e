import sys
from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from .common import open_place, warn_unreadable


def preamble(
    context: typer.Context,
    agent: Annotated[Optional[str], typer.Argument(help="An agent's name or type, or `main`.")] = None,
    task: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Detect the type from a task.")] = None,
) -> None:
    """Print what a subagent would get, in this folder."""
    if agent is None and task is None:
        raise InvalidInputError("Name an agent, or give --task TEXT.")
    place = open_place(context)
    warn_unreadable(place.store.index().problems)
    sys.stdout.write(place.preamble(agent, task))
