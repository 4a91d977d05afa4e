"""Carries out the decision of one command, and says what came of it."""

from collections.abc import Sequence
from typing import Annotated, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError, NotFoundError
from ..review.decide import Outcome, Reviewer
from ..review.decision import Decision
from ..review.listing import public
from ..review.reviewing import reviewer_for
from ..review.views import report
from ..share.importing import awaiting_review
from ..text.display import quoted
from .common import ids_argument, is_interactive, print_json, say

IdsUnlessImported = Annotated[Optional[list[str]], ids_argument()]
Imported = Annotated[bool, typer.Option("--imported", help="Every import that is pending, in place of ids.")]


def chosen_ids(context: Context, ids: Optional[list[str]], imported: bool) -> list[str]:
    if bool(ids) == imported:
        raise InvalidInputError("Give either ids or --imported; `correction-memory list` shows the ids.")
    if ids:
        return ids

    if waiting := awaiting_review(context.store):
        return [record["id"] for record in waiting]
    raise NotFoundError("No import is pending; `correction-memory import FILE` brings one in.")


def decide(context: Context, decision: Decision, as_json: bool) -> None:
    reviewer = reviewer_for(context)
    outcomes = reviewer.decide([decision])
    for outcome in outcomes:
        say(report.confirmation(outcome, context.store.settings))
    offer_to_retire(reviewer, outcomes)
    if as_json:
        shown = public(context.store, [outcome.record for outcome in outcomes])
        print_json(shown[0] if decision.action == "modify" else shown)


def offer_to_retire(reviewer: Reviewer, outcomes: Sequence[Outcome]) -> None:
    by_older = {outcome.opposes["id"]: (outcome, outcome.opposes) for outcome in outcomes if outcome.opposes}
    for outcome, older in by_older.values():
        question = (
            f"It conflicts with the live rule {older['id']} {quoted(older['correction'])}. Retire that one?"
        )
        if not is_interactive():
            say(report.conflict_offer(outcome, "correction-memory forget"))
        elif typer.confirm(question, err=True):
            reviewer.decide([Decision(action="forget", ids=[older["id"]], reason="superseded")])
            say(f"Retired {older['id']}.")
