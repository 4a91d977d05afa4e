"""JSONL as people save it: any Unicode encoding, any line ending, pretty-printed or as one array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..text import files

_STRING = r'"(?:[^"\\\n]|\\.)*"?'
_BRACKETS = re.compile(_STRING + r"|[][{}\n]")
_TRAILING_COMMA = re.compile(_STRING + r"|(,)(?=\s*[]}])")
_BETWEEN_VALUES = re.compile(r"[\ufeff\s,]*")
_FIRST_ITEM = re.compile(r"[\ufeff \t]*\[\s*?(\n[ \t]*)\{")
_DEEPEST = 50


def loads(text: str) -> Any:
    """Raises ValueError for anything that is not one JSON value, however deeply it is nested."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(value: object) -> bytes:
    """Returns one line of UTF-8. A lone surrogate comes out as its JSON escape."""
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")


class Piece(NamedTuple):
    line: int  # Where it starts or, without values, where it is damaged.
    raw: str
    values: list[Any] | None
    comma_at: int = 0


def value_end(text: str, start: int) -> int:
    """Finds the end of the line where the brackets that open here close.

    If they never do, the value ends where the next record starts, and takes no other with it.
    """
    depth = 0
    line_start = start
    first_record = 0
    end = len(text) - 1 if text.endswith("\n") else len(text)
    for token in _BRACKETS.finditer(text, start):
        if token[0] != "\n":
            depth += (token[0] in "[{") - (token[0] in "]}")
            continue
        if depth <= 0:
            return token.start()
        starts_record = text.startswith("{", token.end())
        if starts_record and not first_record:
            first_record = token.start()
        goes_on = text[line_start : token.start()].rstrip()[-1:] in "[,:"
        if depth > _DEEPEST or (starts_record and not goes_on):
            return first_record or token.start()
        line_start = token.end()
    return end if depth <= 0 else first_record or end


def pieces(source: str, line: int) -> list[Piece]:
    """Parses the text whole or, if it is a damaged array, item by item."""
    whole = _piece(source, line)
    first = _FIRST_ITEM.match(source)
    if whole.values is not None or not first:
        return [whole]
    found = []
    items = source[first.start(1) + 1 :].rstrip()
    line += source.count("\n", 0, first.end(1))
    for item in re.split(rf"\n(?={first[1][1:]}\{{)", items.removesuffix("]")):
        found.append(_piece(item, line))
        line += item.count("\n") + 1
    return found


def _piece(source: str, line: int) -> Piece:
    commas = [found.start() for found in _TRAILING_COMMA.finditer(source) if found[1]]
    mended = _TRAILING_COMMA.sub(lambda found: " " if found[1] else found[0], source) if commas else source
    values = []
    position = 0
    try:
        while (gap := _BETWEEN_VALUES.match(mended, position)) and gap.end() < len(mended):
            value, position = json.JSONDecoder().raw_decode(mended, gap.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        return Piece(line + getattr(error, "lineno", 1) - 1, source, None)
    return Piece(line, source, values, line + source.count("\n", 0, commas[0]) if commas else 0)


class Entry(NamedTuple):
    """One value of a file, or one line that holds none. `raw` is what a rewrite puts back."""

    line: int
    raw: str
    value: Any = None
    problem: str = ""
    comma_at: int = 0  # The line of a trailing comma that was passed over.


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as surrogates. Raises ValueError for broken UTF-16."""
    return data.decode(json.detect_encoding(data), "surrogateescape")


def entries(data: bytes) -> Iterator[Entry]:
    """Yields everything in a file but its blank lines."""
    text = decode(data)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    start = 0
    number = 1
    while start < len(text):
        end = _line_end(text, start)
        line = text[start:end]
        if line.strip():
            try:
                yield from _unpacked(number, line, [loads(line)])
            except ValueError:
                found, end = _irregular(text, start, end, number)
                yield from found
                number += text.count("\n", start, end)
        start = end + 1
        number += 1


def _irregular(text: str, start: int, end: int, number: int) -> tuple[list[Entry], int]:
    """Reads a value that runs over several lines, several values on one line, or damage."""
    line = text[start:end]
    if line.strip("\ufeff \t")[:1] in "{[" and line.rstrip()[-1:] in "{[,":
        end = value_end(text, start)
    found: list[Entry] = []
    for piece in pieces(text[start:end], number):
        if piece.values is None:
            found.append(Entry(piece.line, piece.raw, problem="not valid JSON"))
            continue
        for at, entry in enumerate(_unpacked(piece.line, piece.raw, piece.values)):
            found.append(entry if at else entry._replace(comma_at=piece.comma_at))
    return found, end


def _unpacked(number: int, raw: str, values: list[Any]) -> Iterator[Entry]:
    if not raw.isascii() and not _is_unicode(raw):
        yield Entry(number, raw, problem="not UTF-8")
    elif len(values) == 1 and not isinstance(values[0], list):
        yield Entry(number, raw, values[0])
    else:
        for value in values:
            for item in value if isinstance(value, list) else [value]:
                yield Entry(number, dumps(item).decode(), item)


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
    """Reads a file that only we write, where a torn line is not worth a report."""
    objects = []
    for line in files.read(path).decode("utf-8", "replace").split("\n"):
        if line.startswith("{"):
            try:
                objects.append(loads(line))
            except ValueError:
                continue
    return objects


def dump_lines(values: Iterable[object]) -> bytes:
    return b"".join(dumps(value) + b"\n" for value in values)
