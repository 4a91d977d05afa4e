import sys
from typing import Annotated, Optional

import typer

from ..model.record import STATUSES
from ..review import listing
from ..review.wording import where, who
from ..text.display import one_line, shorten
from .common import Agent, AsJson, Target, open_context, print_json, read_store, say


def list_(
    call: typer.Context,
    status: Annotated[Optional[str], typer.Option(help=f"One of: {', '.join(STATUSES)}.")] = None,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and expired ones too.")] = False,
    limit: Annotated[Optional[int], typer.Option(metavar="N", help="Only the newest N.")] = None,
    as_json: AsJson = False,
) -> None:
    """List pending and live corrections of all projects, newest first."""
    context = open_context(call)
    store = context.store
    statuses = [status] if status else STATUSES if everything else ("pending", "approved", "applied")
    found = listing.select(store, read_store(context).newest_first(), statuses, agent, target, limit)
    if as_json:
        print_json(listing.public(store, found))
        return
    fit = shorten if sys.stdout.isatty() else one_line
    rows = [
        (r["id"], store.status(r), r["ts"][:10], f"{who(r)}, {where(r)}", fit(r["correction"])) for r in found
    ]
    if not rows:
        say("No corrections.")
    elif sys.stdout.isatty():
        from .screen import print_table

        print_table(("ID", "Status", "Date", "For", "Correction"), rows)
    else:
        print("\n".join("\t".join(row) for row in rows))
