"""JSONL as people save it: any Unicode encoding, any line ending, pretty-printed or as one array."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import InvalidInputError
from ..text import files

# Every hook imports this module and few need these, so they are compiled on use.
_STRING = r'"(?:[^"\\\n]|\\.)*"?'
_BRACKETS = _STRING + r"|[][{}\n]"
_TRAILING_COMMA = _STRING + r"|(,)(?=\s*[]}])"
_BETWEEN_VALUES = r"[\ufeff\s,]*"
_FIRST_ITEM = r"[\ufeff \t]*\[\s*?(\n[ \t]*)\{"
_DEPTHS = {"[": 1, "{": 1, "]": -1, "}": -1}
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


def dump_lines(values: Iterable[object]) -> bytes:
    return b"".join(dumps(value) + b"\n" for value in values)


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as surrogates. Raises ValueError for broken UTF-16."""
    return data.decode(json.detect_encoding(data), "surrogateescape")


def read_values(path: str) -> list[Any]:
    """Reads a file that only we write, where a torn line is not worth a report."""
    values = []
    for line in filter(None, files.read(path).decode("utf-8", "replace").split("\n")):
        with suppress(ValueError):
            values.append(loads(line))
    return values


def read_objects(path: str) -> list[dict[str, Any]]:
    return [value for value in read_values(path) if isinstance(value, dict)]


def map_texts(value: Any, change: Callable[[str], str], depth: int = 20) -> Any:
    """Returns a JSON value with every text in it changed, but not the keys of its objects."""
    if isinstance(value, str):
        return change(value)
    if not depth:
        raise InvalidInputError("A value is nested too deeply; flatten it.")
    if isinstance(value, dict):
        return {key: map_texts(item, change, depth - 1) for key, item in value.items()}
    return [map_texts(item, change, depth - 1) for item in value] if isinstance(value, list) else value


class Entry(NamedTuple):
    """One value of a file, or one line that holds none. `raw` is what a rewrite puts back."""

    line: int
    raw: str
    value: Any = None
    problem: str = ""


def entries(data: bytes) -> Iterator[Entry]:
    """Yields everything in a file but its blank lines."""
    text = decode(data)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    is_one_value = _is_json(text)
    start = 0
    number = 1
    while start < len(text):
        end = text.find("\n", start)
        if end < 0:
            end = len(text)
        line = text[start:end].strip("\ufeff \t\r")
        if line.startswith(("{", "[")) and (is_one_value or line.endswith(("{", "[", ","))):
            end = _value_end(text, start)
        yield from _entries_in(text[start:end], number)
        number += text.count("\n", start, end) + 1
        start = end + 1


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True


def _value_end(text: str, start: int) -> int:
    """Finds the end of the line where the brackets that open here close.

    If they never do, the value ends where the next record starts, and takes no other with it.
    """
    depth = 0
    line_start = start
    first_record = 0
    end = len(text) - 1 if text.endswith("\n") else len(text)
    for token in re.compile(_BRACKETS).finditer(text, start):
        if token[0] != "\n":
            depth += _DEPTHS.get(token[0], 0)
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


def _entries_in(source: str, line: int) -> Iterator[Entry]:
    """Parses the text whole or, if it is a damaged array, item by item."""
    try:
        values = _values_in(source)
    except (ValueError, RecursionError) as error:
        if not (first := re.match(_FIRST_ITEM, source)):
            problem = "not UTF-8" if isinstance(error, UnicodeError) else "not valid JSON"
            yield Entry(line + getattr(error, "lineno", 1) - 1, source, problem=problem)
            return
        items = source[first.start(1) + 1 :].rstrip().removesuffix("]")
        line += source.count("\n", 0, first.end(1))
        for item in re.split(rf"\n(?={first[1][1:]}\{{)", items):
            yield from _entries_in(item, line)
            line += item.count("\n") + 1
    else:
        if len(values) == 1 and not isinstance(values[0], list):
            yield Entry(line, source, values[0])
            return
        for value in values:
            for item in value if isinstance(value, list) else [value]:
                yield Entry(line, dumps(item).decode(), item)


def _values_in(source: str) -> list[Any]:
    """Reads any number of values, and passes over trailing commas."""
    source.encode()  # It fails on the surrogates that stand for bytes which were not UTF-8.
    with suppress(ValueError):
        return [json.loads(source)]
    mended = re.sub(_TRAILING_COMMA, lambda found: " " if found[1] else found[0], source)
    values = []
    position = 0
    while (gap := re.compile(_BETWEEN_VALUES).match(mended, position)) and gap.end() < len(mended):
        value, position = json.JSONDecoder().raw_decode(mended, gap.end())
        values.append(value)
    return values
