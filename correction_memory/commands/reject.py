from typing import Annotated, Optional

import typer

from ..review.decision import Decision
from .common import AsJson, open_context
from .deciding import IdsUnlessImported, Imported, chosen_ids, decide


def reject(
    call: typer.Context,
    ids: IdsUnlessImported = None,
    imported: Imported = False,
    reason: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Why.")] = None,
    as_json: AsJson = False,
) -> None:
    """Mark corrections as not worth keeping."""
    context = open_context(call)
    decide(context, Decision(action="reject", ids=chosen_ids(context, ids, imported), reason=reason), as_json)
