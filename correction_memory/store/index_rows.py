"""Fills the index from records."""

from __future__ import annotations

import os

from ..model import lifecycle
from ..text.normalising import text_key
from ..text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ..model.record import Record
    from ..model.settings import Settings
    from .cache import Cache
    from .reader import Reader
    from .snapshot import Snapshot

_TABLES = ("rules", "guarded", "with_paths", "unreviewed", "waiting")
_PROBLEMS_KEPT = 3


def build(cache: Cache, snapshot: Snapshot, store: Reader) -> dict[str, Any]:
    """Sets every section, and returns the head."""
    tables: dict[str, dict[str, object]] = {name: {} for name in _TABLES}
    head = {"version": os.urandom(8).hex(), "valid_from": 0.0, "problems": snapshot.problems[:_PROBLEMS_KEPT]}
    now = store.now()
    for record in snapshot.records.values():
        for name, row in _rows(record, head, store.settings, now).items():
            tables[name][record["id"]] = row
    for name, table in tables.items():
        cache.set(name, table)
    lines = (_directory_line(r, snapshot.homes.get(r["id"], "")) for r in snapshot.records.values())
    cache.set("directory", "".join(lines))
    return head


def apply_changes(
    cache: Cache, head: dict[str, Any], changes: Mapping[str, tuple[Record | None, str]], store: Reader
) -> None:
    directory: str = cache.get("directory")
    for record_id, (record, home) in changes.items():
        at = directory.find(f"\t{record_id}\t")
        if at >= 0:
            directory = directory[:at] + directory[directory.find("\n", at) + 1 :]
        if record:
            directory += _directory_line(record, home)
        rows = _rows(record, head, store.settings, store.now()) if record else {}
        for name in _TABLES if at >= 0 else rows:
            table = cache.get(name)
            if table.get(record_id) != rows.get(name):
                table.pop(record_id, None)
                cache.set(name, table | ({record_id: rows[name]} if name in rows else {}))
                if name == "rules":
                    head["version"] = os.urandom(8).hex()
    cache.set("directory", directory)


def _directory_line(record: Record, home: str) -> str:
    return f"\t{record['id']}\t{text_key(record['correction'])}\t{home}\n"


def _rows(record: Record, head: dict[str, Any], settings: Settings, now: float) -> dict[str, object]:
    """The record's row in each table that lists it."""
    if record["status"] in ("rejected", "expired"):
        return {}
    until = lifecycle.expires_at(record, settings)
    if until < now - settings.pending_days * DAY:
        head["valid_from"] = max(head["valid_from"], until)
        return {}
    if record["status"] in lifecycle.LIVE:
        row = lifecycle.as_rule(record, until)
        listed = {"rules": True, "guarded": record["guards"], "with_paths": record["paths"]}
        return {name: row for name in listed if listed[name]}
    if lifecycle.is_auto_stored(record, settings):
        return {"waiting": until, "rules": lifecycle.as_rule(record, until)}
    if record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT:
        return {"waiting": until, "unreviewed": lifecycle.as_rule(record, until)}
    return {"waiting": until}
