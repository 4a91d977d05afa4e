"""Small notes that one hook leaves for a later one in the same session.

Each note is a file of its own, so concurrent hooks need no lock. Losing one is safe: at worst a rule
is sent twice.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from ..text import files
from ..text.times import DAY
from . import jsonl
from .layout import Layout

_KEPT_DAYS = 14
_LONGEST_NOTE = 256 << 10
_MOST_NOTES = 1000

T = TypeVar("T")


class Session:
    """Holds notes by name, as JSON. All other code goes through a `Note`."""

    def __init__(self, layout: Layout, session_id: str) -> None:
        self._layout = layout
        self.id = session_id
        self._folder = os.path.join(layout.sessions, _safe(session_id))

    def get(self, name: str) -> Any:
        with suppress(OSError, ValueError):
            return jsonl.loads(files.read(self._path(name)).decode())
        return None

    def set(self, name: str, value: object) -> None:
        line = jsonl.dump_lines([value])
        with suppress(OSError):
            if files.read(self._path(name)) != line:
                self._layout.prepare(self._folder)
                files.replace(self._path(name), line, durable=False)

    def add(self, name: str, value: dict[str, Any]) -> None:
        """Appends to a note that several hooks may write at once. `added` reads its latest entries."""
        with suppress(OSError):
            self._layout.prepare(self._folder)
            files.append_bounded(self._path(name), jsonl.dump_lines([value]), _LONGEST_NOTE)

    def added(self, name: str) -> list[dict[str, Any]]:
        with suppress(OSError):
            return jsonl.read_objects(self._path(name))
        return []

    def take(self, name: str) -> Any:
        """Reads and removes a note. Of several hooks that try, one gets it."""
        value = self.get(name)
        with suppress(OSError):
            return value if value is not None and files.remove(self._path(name)) else None
        return None

    def claim(self, name: str) -> bool:
        """Returns True to the first hook that asks, or to all if that cannot be recorded."""
        with suppress(OSError):
            self._layout.prepare(self._folder)
            return files.create(self._path(name))
        return True

    def names(self, prefix: str) -> list[str]:
        found = files.listing(self._folder)
        return [name[:-6] for name in found if name.startswith(prefix) and name.endswith(".jsonl")]

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, _safe(name) + ".jsonl")


class Note(Generic[T]):
    """One kind of note, whose `shape` is a named tuple. A `key` tells apart several notes of the kind.

    A note of another shape, such as an earlier release left, reads as none.
    """

    def __init__(self, name: str, shape: Callable[..., T]) -> None:
        self._name = name
        self._shape = shape

    def get(self, session: Session, key: str = "") -> T | None:
        return self._read(session.get(self._full(key)))

    def set(self, session: Session, value: T, key: str = "") -> None:
        session.set(self._full(key), _fields(value))

    def take(self, session: Session, key: str = "") -> T | None:
        return self._read(session.take(self._full(key)))

    def claim(self, session: Session, key: str = "") -> bool:
        return session.claim(self._full(key))

    def add(self, session: Session, value: T, key: str = "") -> None:
        session.add(self._full(key), _fields(value))

    def added(self, session: Session, key: str = "", most: int = 0) -> list[T]:
        """Returns all the entries, or only the latest."""
        return list(filter(None, map(self._read, session.added(self._full(key))[-most:])))

    def all(self, session: Session, prefix: str = "") -> list[T]:
        """Returns the notes whose keys start with the prefix."""
        names = session.names(_readable(self._full(prefix)))
        return list(filter(None, (self._read(session.get(name)) for name in names)))

    def clear(self, session: Session) -> None:
        for name in session.names(self._full("")):
            session.take(name)

    def _full(self, key: str) -> str:
        return f"{self._name}_{key}"

    def _read(self, fields: Any) -> T | None:
        try:
            return None if fields is None else self._shape(**fields)
        except TypeError:
            return None


class Noted(NamedTuple):
    """A record that came up in the session."""

    id: str
    is_announced: bool = False
    is_typed: bool = False  # Subagents may be told of it before it is reviewed.
    key: str = ""  # The `text_key` of what was said.
    words: str = ""  # The user's own, where the record has the listener's.


class LastHeard(NamedTuple):
    ids: Sequence[str] = ()  # What the latest prompt gave.
    earlier: Sequence[str] = ()  # What the one before gave, if the latest was plainly no correction.


NOTED = Note("noted", Noted)
LAST_HEARD = Note("last-heard", LastHeard)


def _fields(value: Any) -> dict[str, Any]:
    return dict(value._asdict())


def _readable(name: str) -> str:
    return "".join(c if c == "_" or (c.isascii() and c.isalnum()) else "-" for c in name[:80])


def _safe(name: str) -> str:
    if len(name) < 100 and name.isascii() and name.replace("-", "").replace("_", "").isalnum():
        return name
    return f"{_readable(name)}-{zlib.crc32(name.encode('utf-8', 'replace')):08x}"


def prune(layout: Layout, now: float) -> None:
    """Drops, once a day, the notes of sessions long quiet, and the oldest of one that never ends."""
    marker = os.path.join(layout.sessions, ".pruned")
    with suppress(OSError):
        last = files.stamp(marker)
        if last and abs(now - last[1] / 1e9) < DAY:
            return
        files.replace(marker, b"", durable=False)
        for entry in filter(os.DirEntry.is_dir, os.scandir(layout.sessions)):
            is_over = entry.stat().st_mtime < now - _KEPT_DAYS * DAY
            notes = sorted(os.scandir(entry), key=os.path.getmtime)
            for note in notes if is_over else notes[:-_MOST_NOTES]:
                files.remove(note.path)
            if is_over:
                os.rmdir(entry)
