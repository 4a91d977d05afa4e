"""A read-only map held in one `bytes`: sorted lines of key, tab, value.

Loading it costs one copy, where a dict of the same size would cost an object for every entry.
"""

from __future__ import annotations

_SCAN = 1024  # below this many bytes, `find` beats halving again


def pack(entries: dict[str, str]) -> bytes:
    """Keys may hold no whitespace, and values no newline."""
    return b"\n".join([b"", *sorted(f"{key}\t{value}".encode() for key, value in entries.items()), b""])


def look_up(table: bytes, key: str) -> str:
    """The key's value, or an empty string."""
    needle = f"\n{key}\t".encode()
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
