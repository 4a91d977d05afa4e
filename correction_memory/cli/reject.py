from typing import Annotated, Optional

import typer

from ..review.decision import Decision
from .common import AsJson, Ids, open_place
from .deciding import decide


def reject(
    context: typer.Context,
    ids: Ids,
    reason: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Why.")] = None,
    as_json: AsJson = False,
) -> None:
    """Mark corrections as not worth keeping."""
    decide(open_place(context), Decision(action="reject", ids=ids, reason=reason), as_json)
