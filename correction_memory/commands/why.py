import sys

import typer

from ..review.listing import public
from ..review.views.effect import story
from ..store.contexts import with_contexts
from ..store.evidence import read_evidence
from ..store.snapshot import resolve
from .common import AsJson, Id, open_context, print_json, read_store


def why(call: typer.Context, record_id: Id, as_json: AsJson = False) -> None:
    """Tell one rule's story: where it came from, who gets it, and what has happened since."""
    context = open_context(call)
    store = context.store
    record, evidence = resolve(read_store(context).records.values(), record_id), read_evidence(store.layout)
    if as_json:
        counts = {"deliveries": evidence.deliveries, "guard_hits": evidence.guard_hits}
        print_json(
            {**public(store, [record])[0], **{name: c.get(record["id"], 0) for name, c in counts.items()}}
        )
    else:
        sys.stdout.write(story(store, with_contexts(store.layout, [record])[0], evidence))
