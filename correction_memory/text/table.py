"""A read-only map held in one `bytes`: sorted lines of key, tab, value.

Loading it costs one copy, where a dict of the same size would cost an object for every entry.
"""

from __future__ import annotations

_SCAN = 1024  # below this many bytes, `find` beats halving again
_MAX_KEPT = 30_000
_MAX_KEPT_KEY = 80


def pack(entries: dict[str, str]) -> bytes:
    """Keys may hold no tab or newline, and values no newline."""
    return b"\n".join([b"", *sorted(f"{key}\t{value}".encode() for key, value in entries.items()), b""])


def look_up(table: bytes, key: str) -> str:
    """The key's value, or an empty string."""
    needle = f"\n{key}\t".encode(errors="replace")
    size = len(needle)
    low, high = 0, len(table)
    while high - low > _SCAN:
        middle = (low + high) // 2
        line = table.find(b"\n", middle)
        if line >= 0 and table[line : line + size] <= needle and line + 1 < len(table):
            low = line
        else:
            high = middle
    start = table.find(needle, low, high + size)
    return table[start + size : table.find(b"\n", start + size)].decode() if start >= 0 else ""


class Table(dict[str, str]):
    """A packed table that is asked the same things often. As a dict, it holds the answers so far."""

    __slots__ = ("packed",)

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    @classmethod
    def read(cls, path: str) -> Table:
        with open(path, "rb") as file:
            return cls(file.read())

    def __missing__(self, key: str) -> str:
        value = look_up(self.packed, key).rstrip("\r")  # git may have changed the line endings
        if len(self) >= _MAX_KEPT:
            self.clear()
        if len(key) <= _MAX_KEPT_KEY:
            self[key] = value
        return value
