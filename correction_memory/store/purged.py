"""What was purged, by fingerprint, so that nothing brings it back."""

from __future__ import annotations

from ..text.terms import digest, normalise
from . import jsonl
from .layout import Layout
from .records import Record


class Purged:
    def __init__(self, layout: Layout, since: int = 0) -> None:
        """`since` is an earlier `count`, to leave out what was purged before."""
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
