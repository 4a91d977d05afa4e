"""What commands read from stdin, within one limit."""

import json
import sys
from collections.abc import Callable
from itertools import count
from typing import Any

import typer

from ..errors import InvalidInputError
from ..store import jsonl
from .common import say

_MOST_CHARACTERS = 64 << 20


def read_stdin() -> str:
    return _checked(sys.stdin.read(_MOST_CHARACTERS + 1), "The input")


def text_or_stdin(text: str) -> str:
    return read_stdin() if text == "-" else text


def answer_lines(answer: Callable[[dict[str, Any]], dict[str, object]]) -> None:
    """Prints a line for each `{"text"}`. A bad one gets that of no text, so that the two stay in step."""
    failed = False
    for number in count(1):
        if not (line := _checked(sys.stdin.readline(_MOST_CHARACTERS + 1), f"Line {number}")):
            break
        if not (line := line.strip("\ufeff \t\r\n")):
            continue
        try:
            row = jsonl.loads(line)
        except ValueError:
            row = None
        if isinstance(row, dict) and isinstance(row.get("text"), str):
            result = answer(row)
        else:
            failed, problem = True, f'line {number} is not a JSON object with a "text"'
            say(f"correction-memory: {problem}; fix or remove it.")
            result = {**answer({"text": ""}), "error": problem}
        print(json.dumps(result), flush=True)
    if failed:
        raise typer.Exit(1)


def _checked(text: str, what: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise InvalidInputError(f"{what} is too long: the limit is {_MOST_CHARACTERS >> 20} MB.")
    return text
