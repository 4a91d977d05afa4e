"""Captures that could not be stored just then. Each waits in a file of its own, needing no lock."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..text import files
from ..text.times import to_seconds
from . import jsonl, lifecycle, records
from .layout import Layout
from .records import Record
from .scope import same_audience
from .settings import Settings


def park(layout: Layout, record: Record) -> None:
    layout.prepare(layout.parked)
    line = records.to_line(records.redacted(record), context=True)
    # Numbered, since the clock may go back between a capture and its repeat.
    name = f"{len(files.listing(layout.parked)):06d}-{record['id']}.jsonl"
    files.replace(os.path.join(layout.parked, name), jsonl.dump_lines([line]))


def read_parked(layout: Layout, problems: list[str]) -> dict[str, Record]:
    """By file name, oldest first."""
    found = {}
    for name in files.listing(layout.parked):
        if name.endswith(".jsonl"):
            path = os.path.join(layout.parked, name)
            for entry in jsonl.entries(files.read(path)):
                try:
                    found[name] = records.from_line(entry.value)
                except ValueError as error:
                    problems.append(f"{path}:{entry.line}: {entry.problem or error}")
    return found


def folded(capture: Record, same_text: Iterable[Record], settings: Settings) -> Record:
    """The record that a parked capture becomes: itself, or the one that it repeats."""
    for twin in same_text:
        if twin["status"] in (capture["status"], *lifecycle.LIVE) and same_audience(twin, capture):
            said = to_seconds(capture["ts"])
            if capture["source"] != "rejection" or lifecycle.status_of(twin, settings, said) != "expired":
                return lifecycle.said_again(twin, settings, said)
    return capture
