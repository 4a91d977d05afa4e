import typer

from ..capture.listener import usage
from ..review.listing import count_statuses
from ..review.queue import is_reworded
from ..review.views.effect import overview
from ..store.evidence import read_evidence
from .common import AsJson, open_context, print_json, read_store


def stats(call: typer.Context, as_json: AsJson = False) -> None:
    """Show counts, repeats per week, the rules that are not working, and what the rules cost."""
    context = open_context(call)
    records = list(read_store(context).records.values())
    if as_json:
        print_json(count_statuses(map(context.store.status, records)))
        return
    counts = count_statuses(context.store.status(record) for record in records if not is_reworded(record))
    print("   ".join(f"{name.title()}: {count}" for name, count in counts.items()), end="\n\n")
    print(overview(context.store, records, read_evidence(context.store.layout)), end="")
    if usage.totals(context.store)["calls"]:
        print(f"\nListener: {usage.describe(context.store)}")
