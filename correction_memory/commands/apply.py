import re
from typing import Annotated, Optional

import typer

from ..hosts import HOSTS
from ..review.applying import diff
from ..review.decision import Decision
from ..review.reviewing import reviewer_for
from ..store.snapshot import resolve
from .common import Agent, AsJson, Ids, Target, open_context, print_json, read_store, say
from .deciding import decide


def apply(
    call: typer.Context,
    ids: Ids,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")] = False,
    to: Annotated[Optional[str], typer.Option(metavar="NAME", help="Which skill or agent file.")] = None,
    host: Annotated[Optional[str], typer.Option(help=f"Whose files: {', '.join(HOSTS)}.")] = None,
    agent: Agent = None,
    target: Target = None,
    as_json: AsJson = False,
) -> None:
    """Approve corrections, and write them into their instruction files."""
    context = open_context(call)
    context.host = host
    decision = Decision(action="apply", ids=ids, to=to, agent=agent, target=target)
    if not dry_run:
        decide(context, decision, as_json)
        return
    stored, reviewer = read_store(context).records.values(), reviewer_for(context)
    changes = diff([reviewer.plan_apply(resolve(stored, prefix), decision) for prefix in ids])
    if as_json:
        print_json({"diff": changes})
    elif changes:
        print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", changes))
    else:
        say("Already written: nothing would change.")
