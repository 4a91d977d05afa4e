"""The user's raw words, kept apart from the rule files, which people share and commit."""

from __future__ import annotations

from ..model import records
from ..system import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..model.record import Record
    from .layout import Layout

_PREFIX = b'{"id": "'


def with_contexts(layout: Layout, wanted: Sequence[Record]) -> list[Record]:
    ids = {record["id"].encode() for record in wanted}
    try:
        with open(layout.contexts, "rb") as file:
            lines = [line for line in file if line[len(_PREFIX) :].partition(b'"')[0] in ids]
    except OSError:
        lines = []
    found = {e.value["id"]: e.value["context"] for e in jsonl.entries(b"".join(lines)) if not e.problem}
    return [records.changed(r, context=found[r["id"]]) if r["id"] in found else r for r in wanted]
