from typing import Annotated

import typer

from ..review.decision import Decision
from .common import Agent, AsJson, Everywhere, Id, InProject, Paths, Target, open_context, scope_choice
from .deciding import decide


def modify(
    call: typer.Context,
    record_id: Id,
    text: Annotated[str, typer.Argument(help="The new wording.")],
    agent: Agent = None,
    target: Target = None,
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Approve a correction in other words, as a new record linked to the old."""
    scope = scope_choice(project, everywhere)
    decision = Decision(
        action="modify", ids=[record_id], text=text, agent=agent, target=target, scope=scope, paths=paths
    )
    decide(open_context(call), decision, as_json)
