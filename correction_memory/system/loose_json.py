"""JSON that was written by hand over several lines. Damage is read once, and costs only its own record."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"?'
_BRACKETS = re.compile(_STRING + r"|[][{}\n]")
_TRAILING_COMMA = re.compile(_STRING + r"|(,)(?=\s*[]}])")
_BETWEEN_VALUES = re.compile(r"[\ufeff\s,]*")
_FIRST_ITEM = re.compile(r"[\ufeff \t]*\[\s*?(\n[ \t]*)\{")
_DEEPEST = 50


class Piece(NamedTuple):
    line: int  # Where it starts or, without values, where it is damaged.
    raw: str
    values: list[Any] | None
    comma_at: int = 0


def value_end(text: str, start: int) -> int:
    """The end of the line where the brackets that open here close.

    If they never do, the value ends where the next record starts, and takes no other with it.
    """
    depth, line_start, first_record, end = 0, start, 0, len(text) - text.endswith("\n")
    for token in _BRACKETS.finditer(text, start):
        if token[0] != "\n":
            depth += (token[0] in "[{") - (token[0] in "]}")
            continue
        if depth <= 0:
            return token.start()
        starts_record = text.startswith("{", token.end())
        first_record = first_record or token.start() * starts_record
        goes_on = text[line_start : token.start()].rstrip()[-1:] in "[,:"
        if depth > _DEEPEST or (starts_record and not goes_on):
            return first_record or token.start()
        line_start = token.end()
    return end if depth <= 0 else first_record or end


def pieces(source: str, line: int) -> list[Piece]:
    """One, unless this is a damaged array: then each item stands or falls alone."""
    whole, first = _piece(source, line), _FIRST_ITEM.match(source)
    if whole.values is not None or not first:
        return [whole]
    found, items = [], source[first.start(1) + 1 :].rstrip()
    line += source.count("\n", 0, first.end(1))
    for item in re.split(rf"\n(?={first[1][1:]}\{{)", items.removesuffix("]")):
        found.append(_piece(item, line))
        line += item.count("\n") + 1
    return found


def _piece(source: str, line: int) -> Piece:
    commas = [found.start() for found in _TRAILING_COMMA.finditer(source) if found[1]]
    mended = _TRAILING_COMMA.sub(lambda found: " " if found[1] else found[0], source) if commas else source
    values, position = [], 0
    try:
        while (gap := _BETWEEN_VALUES.match(mended, position)) and gap.end() < len(mended):
            value, position = json.JSONDecoder().raw_decode(mended, gap.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        return Piece(line + getattr(error, "lineno", 1) - 1, source, None)
    return Piece(line, source, values, line + source.count("\n", 0, commas[0]) if commas else 0)
