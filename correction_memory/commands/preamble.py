import sys
from typing import Annotated, Optional

import typer

from ..deliver.session import preview
from ..errors import InvalidInputError
from .common import open_context, warn_unreadable


def preamble(
    call: typer.Context,
    agent: Annotated[Optional[str], typer.Argument(help="An agent's name or type, or `main`.")] = None,
    task: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Detect the type from a task.")] = None,
) -> None:
    """Print what a subagent would get, in this folder."""
    if agent is None and task is None:
        raise InvalidInputError("Name an agent, or give --task TEXT.")
    context = open_context(call)
    warn_unreadable(context.store.index().problems)
    sys.stdout.write(preview(context, agent, task))
