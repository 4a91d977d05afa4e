"""What the scan and the sweep remember between runs. It holds none of the user's words."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace

from ..store import jsonl
from ..store.layout import Layout
from ..text import files
from .past import Cursor, Transcript


class Cursors:
    """How far each transcript has been read. Losing this only means reading again."""

    def __init__(self, layout: Layout, path: str) -> None:
        self._layout = layout
        self._path = path
        self._changed = False
        self._cursors: dict[str, Cursor] = {}
        for line in jsonl.read_objects(path):
            with suppress(KeyError, TypeError, ValueError):
                cursor = Cursor(int(line["position"]), line["check"], line["version"], float(line["since"]))
                self._cursors[line["name"]] = cursor

    def resume(self, transcript: Transcript, since: float = 0) -> Cursor | None:
        """Where to read on for prompts after `since`, or None if there can be nothing new."""
        cursor = self._cursors.get(transcript.name)
        if transcript.is_automated or transcript.changed_at < since:
            return None
        if not cursor or cursor.since > since:
            return Cursor(since=since)
        if cursor.version and cursor.version == transcript.version:
            return None
        return replace(cursor, version="", since=since)

    def move(self, transcript: Transcript, cursor: Cursor, *, finished: bool) -> None:
        self._cursors[transcript.name] = replace(cursor, version=transcript.version if finished else "")
        self._changed = True

    def save(self) -> None:
        if self._changed:
            lines = [
                {"name": name, **asdict(c)} for name, c in self._cursors.items() if not _is_deleted(name)
            ]
            self._layout.prepare(os.path.dirname(self._path))
            files.replace(self._path, jsonl.dump_lines(lines), durable=False)
            self._changed = False


class Ledger:
    """Sets of fingerprints by name, which only grow. Unlike a cache, it cannot be built again."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._sets: dict[str, set[str]] = {}
        for line in jsonl.read_objects(path):
            with suppress(KeyError, TypeError):
                self._sets.setdefault(line["name"], set()).update(line["keys"])

    def __getitem__(self, name: str) -> set[str]:
        return self._sets.get(name, set())

    def add(self, additions: Iterable[tuple[str, Iterable[str]]]) -> None:
        lines = []
        for name, keys in additions:
            lines.append({"name": name, "keys": (ordered := sorted(keys))})
            self._sets.setdefault(name, set()).update(ordered)
        files.append(self._path, jsonl.dump_lines(lines))


def _is_deleted(name: str) -> bool:
    return os.path.isabs(name) and not os.path.exists(name)
