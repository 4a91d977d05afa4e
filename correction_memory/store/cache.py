"""A disposable file of named sections, each read only when asked for and checked against damage."""

from __future__ import annotations

import marshal
import os
import zlib
from contextlib import suppress
from typing import Any

from ..text import files
from .layout import Layout

# What a cache holds depends on the code that built it.
RELEASE = "0.3.0"


class Stale(Exception):
    """The cache is missing, damaged or was replaced while we read it: build it again."""


class Cache:
    def __init__(self, layout: Layout, name: str) -> None:
        self._layout = layout
        self._path = os.path.join(layout.cache, f"{name}-{RELEASE}")
        self.reset()

    def reset(self) -> None:
        """Forgets every section, so that the next `save` holds only what is set from here on."""
        self._places: dict[str, tuple[int, int, int]] = {}
        self._start = 0
        self._values: dict[str, Any] = {}
        self._changed: set[str] = set()

    def open(self) -> Any:
        """Returns the small value that was saved as the head."""
        try:
            with open(self._path, "rb") as file:
                size, checksum = (int.from_bytes(file.read(4), "big") for _ in range(2))
                data = file.read(min(size, 1 << 24))
        except OSError:
            raise Stale from None
        head, self._places = _loaded(data, checksum)
        self._start = 8 + size
        return head

    def get(self, section: str) -> Any:
        if section not in self._values:
            self._values[section] = _loaded(*self._raw(section))
        return self._values[section]

    def set(self, section: str, value: object) -> None:
        self._values[section] = value
        self._changed.add(section)

    def save(self, head: Any) -> None:
        """Writes the file if it can. Without a cache, hooks are only slower."""
        with suppress(OSError, Stale):
            sections = {name: self._raw(name) for name in self._places if name not in self._changed}
            for name in self._changed:
                data = marshal.dumps(self._values[name])
                sections[name] = data, zlib.crc32(data)
            places = {}
            offset = 0
            for name, (data, checksum) in sections.items():
                places[name] = offset, len(data), checksum
                offset += len(data)
            top = marshal.dumps((head, places))
            prefix = len(top).to_bytes(4, "big") + zlib.crc32(top).to_bytes(4, "big") + top
            self._layout.prepare(self._layout.cache)
            files.replace(self._path, b"".join([prefix, *(s[0] for s in sections.values())]), durable=False)
            self._places = places
            self._start = len(prefix)

    def _raw(self, section: str) -> tuple[bytes, int]:
        try:
            offset, size, checksum = self._places[section]
            with open(self._path, "rb") as file:
                file.seek(self._start + offset)
                return file.read(size), checksum
        except (OSError, KeyError):
            raise Stale from None


def _loaded(data: bytes, checksum: int) -> Any:
    if not data or zlib.crc32(data) != checksum:
        raise Stale
    try:
        return marshal.loads(data)
    except (ValueError, EOFError):  # Written by a newer Python.
        raise Stale from None


def clear(layout: Layout) -> None:
    for folder, _, names in os.walk(layout.cache):
        for name in names:
            files.remove(os.path.join(folder, name))
