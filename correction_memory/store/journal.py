"""The latest batches of decisions, each with what it changed, so that they can be undone."""

from __future__ import annotations

import os
from collections.abc import Container, Mapping
from typing import Any, Optional, TypedDict, cast

from ..text import files
from ..text.redact import redact
from ..text.times import to_iso
from . import blocks, jsonl, records
from .layout import Layout
from .records import Record

_KEPT = 50
_TRIM_AT_BYTES = 500_000

Line = Optional[dict[str, Any]]


class Batch(TypedDict):
    batch: str
    ts: str
    label: str
    session: str  # Older batches lack this key.
    records: dict[str, tuple[Line, Line]]  # id -> before, after
    lines: dict[str, dict[str, tuple[str | None, str | None]]]  # file -> id -> before, after
    created: list[str]
    openings: dict[str, str]  # file -> the front matter that we gave it. Older batches lack this key.


def new_batch(
    label: str,
    session: str,
    now: float,
    before: Mapping[str, Record | None],
    after: Mapping[str, Record | None],
    lines: dict[str, dict[str, tuple[str | None, str | None]]],
) -> Batch:
    def line(record: Record | None) -> Line:
        return records.to_line(records.redacted(record)) if record else None

    return {
        "batch": os.urandom(8).hex(),
        "ts": to_iso(now),
        "label": label,
        "session": session,
        "records": {key: (line(before[key]), line(after[key])) for key in after},
        "lines": {
            path: {key: (old and redact(old), new) for key, (old, new) in edits.items()}
            for path, edits in lines.items()
        },
        "created": [path for path in lines if not os.path.exists(path)],
        "openings": {path: text for path in lines if (text := blocks.opening_of(blocks.read_text(path)))},
    }


def batches(layout: Layout) -> list[Batch]:
    """Returns the batches oldest first. One that was written twice, around a crash, counts once."""
    found = {batch["batch"]: batch for batch in jsonl.read_objects(layout.journal) if "batch" in batch}
    return cast("list[Batch]", list(found.values()))


def add(layout: Layout, batch: Batch) -> None:
    if files.append(layout.journal, jsonl.dump_lines([batch])) > _TRIM_AT_BYTES:
        lines = files.read(layout.journal).splitlines(keepends=True)
        if len(lines) > 2 * _KEPT:
            files.replace(layout.journal, b"".join(lines[-_KEPT:]))


def drop(layout: Layout, batch_id: str) -> None:
    kept = [batch for batch in batches(layout) if batch["batch"] != batch_id]
    files.replace(layout.journal, jsonl.dump_lines(kept))


def erase(layout: Layout, ids: Container[str]) -> None:
    """Takes these records out of every batch."""
    found = batches(layout)
    for batch in found:
        batch["records"] = {key: pair for key, pair in batch["records"].items() if key not in ids}
        for path, lines in batch["lines"].items():
            batch["lines"][path] = {key: pair for key, pair in lines.items() if key not in ids}
    files.replace(layout.journal, jsonl.dump_lines(batch for batch in found if batch["records"]))
