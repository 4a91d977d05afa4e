"""A look-up table that is searched as it lies in its file.

A prompt needs some dozens of the thousands of cues and weights, and building a dict of them all would cost
more than the rest of the detector. So a checksum of each key picks its line, and only that line is searched.
"""

from __future__ import annotations

import os

_LINES = 251
# Answers are kept, since a scan asks the same things again and again, but within bounds.
_MAX_KEPT = 30_000
_MAX_KEY_CHARS = 80


class Table(dict[str, str]):
    """Gives the empty string for a key that it lacks. As a dict, it holds only the answers so far."""

    __slots__ = ("_lines",)

    def __init__(self, packed: bytes) -> None:
        self._lines = packed.split(b"\n")

    def __missing__(self, key: str) -> str:
        if len(key) > _MAX_KEY_CHARS:
            return ""
        if len(self) >= _MAX_KEPT:
            self.clear()
        name = key.encode(errors="backslashreplace")
        rest = self._lines[sum(name) % _LINES].partition(b"\t%b = " % name)[2]
        value = self[key] = rest.partition(b"\t")[0].rstrip().decode()
        return value


def pack(entries: dict[str, str]) -> bytes:
    """Lay entries out for a `Table`. None may hold a tab, a line break or " = "."""
    lines = [b""] * _LINES
    for key, value in sorted(entries.items()):
        lines[sum(key.encode()) % _LINES] += f"\t{key} = {value}".encode()
    return b"\n".join(lines) + b"\n"


def path_of(name: str) -> str:
    """Say where a file that comes with the detector is."""
    return os.path.join(os.path.dirname(__file__), name)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
