import typer

from ..review.listing import count_statuses
from ..review.views.effect import overview
from ..store.evidence import read_evidence
from .common import AsJson, open_context, print_json, read_store


def stats(call: typer.Context, as_json: AsJson = False) -> None:
    """Show counts, repeats per week, the rules that are not working, and what the rules cost."""
    context = open_context(call)
    records = list(read_store(context).records.values())
    counts = count_statuses(map(context.store.status, records))
    if as_json:
        print_json(counts)
        return
    print("   ".join(f"{name.title()}: {count}" for name, count in counts.items()), end="\n\n")
    print(overview(context.store, records, read_evidence(context.store.layout)), end="")
