"""The user's raw words, and their erasure.

They are kept out of the rule files, which people share, and go in time. A purge leaves only fingerprints,
so that nothing brings a rule back.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..text import files
from ..text.terms import digest, normalise
from ..text.times import DAY
from . import jsonl, records
from .layout import Layout
from .lifecycle import expires_at, last_said
from .records import Record
from .store import Store

KEPT_DAYS = 90

_PREFIX = b'{"id": "'


def erase_old_words(store: Store, records: Iterable[Record]) -> None:
    """Erases the prompts that are past their time. The caller holds the lock, and gives every record."""
    with suppress(OSError):
        if (data := shortened(store, records)) is not None:
            files.replace(store.layout.contexts, data)


def shortened(store: Store, records: Iterable[Record]) -> bytes | None:
    """Returns the file of contexts without its old lines, or None if it has none."""
    by_id = {record["id"]: record for record in records}
    now = store.now()
    old = jsonl.read_objects(store.layout.contexts)
    new = []
    for line in old:
        if record := by_id.get(line.get("id", "")):
            is_rejected = record["status"] == "rejected"
            ended = last_said(record) if is_rejected else expires_at(record, store.settings)
        else:  # Deleted by hand, at a time that nobody noted.
            line = {"missed_at": now, **line}
            ended = line["missed_at"]
        if now < ended + KEPT_DAYS * DAY:
            new.append(line)
    return None if new == old else jsonl.dump_lines(new)


def with_contexts(layout: Layout, wanted: Sequence[Record]) -> list[Record]:
    ids = {record["id"].encode() for record in wanted}
    try:
        with open(layout.contexts, "rb") as file:
            lines = [line for line in file if line[len(_PREFIX) :].partition(b'"')[0] in ids]
    except OSError:
        lines = []
    found = {e.value["id"]: e.value["context"] for e in jsonl.entries(b"".join(lines)) if not e.problem}
    return [records.changed(r, context=found[r["id"]]) if r["id"] in found else r for r in wanted]


class Purged:
    def __init__(self, layout: Layout, since: int = 0) -> None:
        """Reads the marks. With an earlier `count` as `since`, it leaves out what was purged before."""
        marks = jsonl.read_objects(layout.purged)[since:]
        self.count = since + len(marks)
        self.ids = {mark["id"] for mark in marks}
        self._keys = {key for mark in marks for key in mark["keys"]}

    def __contains__(self, record: Record) -> bool:
        return record["id"] in self.ids or self.holds(record["correction"]) or self.holds(record["context"])

    def holds(self, text: str) -> bool:
        return bool(self._keys and text) and fingerprint(text) in self._keys


def fingerprint(text: str) -> str:
    return digest("purged", normalise(text))
