from typing import Annotated

import typer

from ..review import adding
from ..review.intake import describe_proposal
from .common import (
    Agent,
    AsJson,
    Everywhere,
    InProject,
    Paths,
    Target,
    open_context,
    print_record,
    say,
    scope_choice,
)
from .piped import text_or_stdin


def propose(
    call: typer.Context,
    correction: Annotated[str, typer.Argument(help="What to do, or - to read it from stdin.")],
    issue: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong.")] = "",
    agent: Agent = None,
    target: Target = None,
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Store a correction for the user to review."""
    context = open_context(call)
    scope = scope_choice(project, everywhere)
    taken = adding.propose(context, text_or_stdin(correction), issue, agent, target, scope, paths)
    say(describe_proposal(taken))
    if as_json:
        print_record(context, taken.record)
