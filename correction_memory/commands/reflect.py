import sys
from typing import Annotated

import typer

from ..review.applying import FileSearch
from ..review.listing import public
from ..review.queue import Query, build_review
from ..review.reviewing import reviewer_for
from ..review.views import markdown
from .common import Agent, AsJson, Target, is_interactive, open_context, print_json, warn_unreadable


def reflect(
    call: typer.Context,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Include reviewed corrections.")] = False,
    dedupe: Annotated[bool, typer.Option("--dedupe", help="Group repeats, and show conflicts.")] = False,
    page: Annotated[int, typer.Option(metavar="N", help="Start at this page.")] = 1,
    project: Annotated[bool, typer.Option("--project", help="Only what holds in this project.")] = False,
    as_json: AsJson = False,
) -> None:
    """Review what was captured. Piped, it prints the dashboard as Markdown."""
    context = open_context(call)
    reviewer = reviewer_for(context)
    if as_json and not project:
        reviewer.project = None  # Programs get one order, wherever they run.
    query = Query(agent, target, everything, dedupe, page, place="project" if project else "any")
    review = build_review(reviewer, query, with_concerns=not as_json)
    warn_unreadable(review.problems)
    if as_json:
        span, search = review.query.span, FileSearch(reviewer.targets)
        shown = [
            {**record, "already_in": search.holder_of(record) if record["status"] == "pending" else None}
            for record in public(context.store, review.matching[span])
        ]
        result = {"stats": review.stats, "corrections": shown, "more": len(review.matching[span.stop :])}
        if dedupe:
            result["groups"] = [{"ids": [record["id"] for record in group]} for group in review.groups]
            result["conflicts"] = [{"ids": [new["id"], old["id"]]} for new, old in review.conflicts]
        print_json(result)
    elif is_interactive():
        from .terminal_review import TerminalReview

        TerminalReview(context, review).run()
    else:
        sys.stdout.write(markdown.dashboard(review))
