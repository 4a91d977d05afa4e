from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..share.trust import chosen, decide, overview, survey
from .common import AsJson, is_interactive, open_context, print_json, say


def trust(
    call: typer.Context,
    names: Annotated[
        Optional[list[str]], typer.Argument(metavar="[NAME]...", help="Default: all that are new or changed.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    mute: Annotated[bool, typer.Option("--mute", help="Turn these off, for you alone.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Show every rule, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read the team's rules in .corrections.toml, and make them live for you."""
    context = open_context(call)
    if everything and (yes or mute or names):
        raise InvalidInputError("--all only shows the rules; give it alone.")
    if mute and not names:
        raise InvalidInputError("Name the rules to mute; `trust --all` shows them.")
    items = survey(context)
    shown = items if everything else chosen(items, names or [])
    say("\n".join(item.describe() for item in shown) or overview(items))
    usable = [item for item in shown if item.record]
    if usable and not everything:
        if not (yes or mute or is_interactive()):
            raise InvalidInputError("Nothing was trusted; read the rules above, and add --yes.")
        if yes or mute or typer.confirm("Trust them?" if usable[1:] else "Trust it?", err=True):
            say(decide(context, usable, mute=mute))
    if as_json:
        rules = [(item.name, item.state, item.rule) for item in survey(context)]
        print_json(
            {
                "rules": [
                    {"name": n, "state": state, **rule.model_dump(mode="json")} for n, state, rule in rules
                ]
            }
        )
    if len(usable) < len(shown) and not everything:
        raise typer.Exit(1)
