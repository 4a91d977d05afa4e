from typing import Annotated

import typer

from ..review.decision import Decision
from ..review.wording import where, who
from ..share import purge as purging
from ..text.display import counted
from .common import AsJson, Ids, open_context, print_json, say
from .deciding import decide


def forget(
    call: typer.Context,
    ids: Ids,
    purge: Annotated[bool, typer.Option("--purge", help="Also erase the text. Cannot be undone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Retire rules, and take their lines out of instruction files."""
    context = open_context(call)
    if not purge:
        decide(context, Decision(action="forget", ids=ids), as_json)
        return
    erased = purging.purge(context.store, ids)
    say(f"Erased {counted(len(erased), 'record')} with those words. The hosts' transcripts are untouched.")
    for record in erased:
        say(f"- {record['id']}: {record['status']}, for {who(record)}, {where(record)}")
    if as_json:
        print_json([{"id": record["id"]} for record in erased])
