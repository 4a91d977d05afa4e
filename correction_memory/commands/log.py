from typing import Annotated

import typer

from ..review import adding
from ..review.decide import Outcome
from ..review.reviewing import reviewer_for
from ..review.wording import reach
from ..text.display import quoted
from .common import AsJson, Everywhere, InProject, Paths, open_context, print_record, say, scope_choice
from .deciding import offer_to_retire


def log(
    call: typer.Context,
    agent: Annotated[str, typer.Argument(help="Who gets the rule: an agent, `main` or `global`.")],
    issue: Annotated[str, typer.Argument(help="What was wrong.")],
    correction: Annotated[str, typer.Argument(help="What to do.")],
    channel: Annotated[str, typer.Option(help="Where it was said.")] = "unknown",
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Store an approved rule."""
    context = open_context(call)
    taken = adding.log(context, agent, issue, correction, channel, scope_choice(project, everywhere), paths)
    rule = taken.record
    verb = "Renewed" if taken.kind == "renewed" else "Kept"
    say(f"{verb} {rule['id']} {quoted(rule['correction'])} {reach(rule, context.store.settings)}.")
    offer_to_retire(reviewer_for(context), [Outcome("approve", rule["id"], rule, taken.opposes)])
    if as_json:
        print_record(context, rule)
