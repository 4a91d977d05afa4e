"""Reads JSON lines of any length in bounded memory."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from pydantic_core import from_json

_PIECE = 1 << 20
_LONGEST_ABRIDGED = 2 << 20
_KEPT_AT_EACH_END = 32 << 10


def read_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each line with its size on disk. A huge one loses the middle of its long strings, such as images."""
    while line := file.readline(_PIECE):
        size = len(line)
        if size == _PIECE and not line.endswith(b"\n"):
            start = file.tell() - size
            line = _abridged(_pieces(line, file))
            size = file.tell() - start
        yield line, size


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        value = from_json(line, cache_strings="keys")
    except ValueError:
        # json is slower, but takes the half of an emoji that a host leaves when it cuts a string.
        try:
            value = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def _pieces(piece: bytes, file: BinaryIO) -> Iterator[bytes]:
    """The rest of a line, respelt so that every quote in it opens or closes a string."""
    carried = b""
    while piece:
        respelt = (carried + piece).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        carried = b"\\" if respelt.endswith(b"\\") else b""
        yield respelt.removesuffix(carried)
        piece = b"" if piece.endswith(b"\n") else file.readline(_PIECE)


def _abridged(pieces: Iterable[bytes]) -> bytes:
    """A line that stays too long is cut short, and so reads as damaged."""
    kept, stretch, ending = bytearray(), b"", b""
    for piece in pieces:
        ending = piece[-1:]
        if len(kept) < _LONGEST_ABRIDGED:
            first, *others = piece.split(b'"')
            stretch = _without_middle(stretch + first)
            for following in others:
                kept += stretch + b'"'
                stretch = _without_middle(following)
    return bytes(kept + stretch if len(kept) < _LONGEST_ABRIDGED else b"{" + ending)


def _without_middle(stretch: bytes) -> bytes:
    if len(stretch) <= 2 * _KEPT_AT_EACH_END:
        return stretch
    head = stretch[:_KEPT_AT_EACH_END]
    escape = head.find(b"\\", -len(b"\\u0000"))
    return (head[:escape] if escape >= 0 else head) + stretch[-_KEPT_AT_EACH_END:]
