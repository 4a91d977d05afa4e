from typing import Annotated

import typer

from ..review.decision import Decision
from .common import AsJson, Ids, open_context
from .deciding import decide


def pin(
    call: typer.Context,
    ids: Ids,
    off: Annotated[bool, typer.Option("--off", help="Let them lapse again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop rules from lapsing. This approves any that are not live."""
    decide(open_context(call), Decision(action="unpin" if off else "pin", ids=ids), as_json)
