"""JSONL as people save it: any Unicode encoding, any line ending, pretty-printed or as one array."""

from __future__ import annotations

from . import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any


class Entry:
    """One value of a file, or one line that holds none. `raw` is what a rewrite puts back."""

    __slots__ = ("comma_at", "line", "problem", "raw", "value")

    def __init__(self, line: int, raw: str, value: Any = None, problem: str = "") -> None:
        self.line = line
        self.raw = raw
        self.value = value
        self.problem = problem
        self.comma_at = 0  # The line of a trailing comma that was passed over.


def encoding_of(data: bytes) -> str:
    import json

    return json.detect_encoding(data)


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as surrogates. Raises ValueError for broken UTF-16."""
    return data.decode(encoding_of(data), "surrogateescape")


def entries(data: bytes) -> Iterator[Entry]:
    """Everything in a file but its blank lines."""
    text = decode(data)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    start, number = 0, 1
    while start < len(text):
        end = _line_end(text, start)
        line = text[start:end]
        if line.strip():
            try:
                yield from _unpacked(number, line, [fastjson.loads(line)])
            except ValueError:
                found, end = _irregular(text, start, end, number)
                yield from found
                number += text.count("\n", start, end)
        start, number = end + 1, number + 1


def _irregular(text: str, start: int, end: int, number: int) -> tuple[list[Entry], int]:
    """A value that runs over several lines, several on one line, or damage."""
    from . import loose_json

    line = text[start:end]
    if line.strip("\ufeff \t")[:1] in "{[" and line.rstrip()[-1:] in "{[,":
        end = loose_json.value_end(text, start)
    found: list[Entry] = []
    for piece in loose_json.pieces(text[start:end], number):
        if piece.values is None:
            found.append(Entry(piece.line, piece.raw, problem="not valid JSON"))
            continue
        for at, entry in enumerate(_unpacked(piece.line, piece.raw, piece.values)):
            entry.comma_at = 0 if at else piece.comma_at
            found.append(entry)
    return found, end


def _unpacked(number: int, raw: str, values: list[Any]) -> Iterator[Entry]:
    if not raw.isascii() and not _is_unicode(raw):
        yield Entry(number, raw, problem="not UTF-8")
    elif len(values) == 1 and not isinstance(values[0], list):
        yield Entry(number, raw, values[0])
    else:
        for value in values:
            for item in value if isinstance(value, list) else [value]:
                yield Entry(number, fastjson.dumps(item).decode(), item)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def read_objects(path: str) -> list[dict[str, Any]]:
    """The objects in a file that only we write, where a torn line is not worth a report."""
    objects = []
    for line in files.read(path).decode("utf-8", "replace").split("\n"):
        if line.startswith("{"):
            try:
                objects.append(fastjson.loads(line))
            except ValueError:
                continue
    return objects


def dump_lines(values: Iterable[object]) -> bytes:
    return b"".join(fastjson.dumps(value) + b"\n" for value in values)
