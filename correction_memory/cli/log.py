from typing import Annotated

import typer

from ..model import records
from ..model.records import default_target
from ..review.decide import Outcome
from ..review.wording import reach
from ..text.display import quoted
from .common import AsJson, Everywhere, InProject, open_place, print_record, say, scope_choice
from .deciding import offer_to_retire


def log(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(help="Who gets the rule: an agent, `main` or `global`.")],
    issue: Annotated[str, typer.Argument(help="What was wrong.")],
    correction: Annotated[str, typer.Argument(help="What to do.")],
    channel: Annotated[str, typer.Option(help="Where it was said.")] = "unknown",
    project: InProject = False,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """Store an approved rule."""
    place = open_place(context)
    record = records.new_record(
        correction,
        place.store.now(),
        agent=agent,
        issue=issue,
        session_channel=channel,
        target=default_target(records.checked_agent(agent)),
        **place.scope(scope_choice(project, everywhere)),
    )
    taken = place.add(record, "log")
    rule = taken.record
    verb = "Renewed" if taken.kind == "renewed" else "Kept"
    say(f"{verb} {rule['id']} {quoted(rule['correction'])} {reach(rule, place.store.settings)}.")
    offer_to_retire(place.reviewer(), [Outcome("approve", rule["id"], rule, taken.opposes)])
    if as_json:
        print_record(place, rule)
