import sys
from typing import Annotated, Optional

import typer

from ..review import listing
from ..review.wording import where, who
from ..store.records import STATUSES
from ..store.scope import holds_in
from ..text.display import one_line
from .common import Agent, AsJson, Target, open_context, print_json, read_store, say, this_project


def list_(
    call: typer.Context,
    status: Annotated[
        Optional[str], typer.Option(help=f"One of: {', '.join(STATUSES)}.", autocompletion=lambda: STATUSES)
    ] = None,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and expired ones too.")] = False,
    limit: Annotated[Optional[int], typer.Option(metavar="N", help="Only the newest N.")] = None,
    project: Annotated[bool, typer.Option("--project", help="Only what holds in this project.")] = False,
    as_json: AsJson = False,
) -> None:
    """List pending and live corrections of all projects, newest first."""
    context = open_context(call)
    store = context.store
    statuses = [status] if status else STATUSES if everything else ("pending", "approved", "applied")
    stored = read_store(context).newest_first()
    if project:
        here = this_project(context)
        stored = [record for record in stored if holds_in(record, here)]
    found = listing.select(store, stored, statuses, agent, target, limit)
    if as_json:
        print_json(listing.public(store, found))
        return
    if not found:
        say("No corrections.")
    elif sys.stdout.isatty():
        from .screen import print_records  # rich is slow to import, and a pipe needs none of it.

        print_records(store, found)
    else:
        for r in found:
            print(
                r["id"],
                store.status(r),
                r["ts"][:10],
                f"{who(r)}, {where(r)}",
                one_line(r["correction"]),
                sep="\t",
            )
