"""Parses and checks correction-memory.toml."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, Union

import tomli
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from .jsonl import decode

# Claude Code drops hook context past 10,000 characters.
_MAX_BUDGET = 9500


def _compiles(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError("in double quotes, \\b is a backspace; put the pattern in single quotes")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None
    return pattern


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


_Word = Annotated[str, Field(min_length=1)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Number = BeforeValidator(_not_a_switch)
_Days = Annotated[float, Field(gt=0, le=36500), _Number]
_Patterns = Annotated[list[Annotated[_Word, AfterValidator(_compiles)]], _OneOrMany]

TYPES: dict[str, Any] = {
    "capture": bool,
    "threshold": Annotated[float, Field(gt=0, le=1), _Number],
    "patterns": _Patterns,
    "ignore_patterns": _Patterns,
    "auto_store": bool,
    "sweep": bool,
    "listener": bool,
    "model_command": list[str],
    "listener_model": Union[str, dict[_Word, str]],
    "listener_daily_calls": Annotated[int, Field(ge=0), _Number],
    "pending_days": _Days,
    "rule_days": _Days,
    "budget": Annotated[int, Field(ge=300, le=_MAX_BUDGET), _Number],
    "subagent_route": Annotated[Literal["task", "context"], BeforeValidator(lambda v: str(v).lower())],
    "agent_types": dict[_Word, Annotated[list[_Word], _OneOrMany]],
    "agent_names": dict[_Word, _Word],
    "mcp_can_approve": bool,
    "sync_remote": str,
    "launchers": Annotated[list[Annotated[str, Field(pattern=r"\S")]], _OneOrMany],
}


def parse(path: str, data: bytes) -> tuple[dict[str, Any], list[str]]:
    """Returns the valid settings, and a message for each of the others."""
    try:
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        table = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        return {}, [f"{path}: {error}. Using the defaults until that is fixed."]
    values = {}
    problems = []
    for written, value in table.items():
        name = _name_of(written)
        try:
            values[name] = TypeAdapter(TYPES[name]).validate_python(value)
        except KeyError:
            problems.append(f"{_place(path, text, written)}: {_unknown(written, name, value)}")
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
            problems.append(f"{_place(path, text, written)}: `{written}`: {cause}. Using its default.")
        else:
            for key in _settings_within(value):
                cure = f"Move it above [{written}]."
                problems.append(f"{_place(path, text, key)}: `{key}` has no effect inside a table. {cure}")
    return values, problems


def _settings_within(table: object) -> Iterator[str]:
    """A line that is added at the end of the file belongs to the last table, where it may well be valid."""
    for key, value in table.items() if isinstance(table, dict) else ():
        with suppress(KeyError, ValidationError):
            TypeAdapter(TYPES[_name_of(key)]).validate_python(value)
            yield key


def _name_of(key: str) -> str:
    return key.lower().replace("-", "_")


def _unknown(written: str, name: str, value: object) -> str:
    if close := difflib.get_close_matches(name, TYPES, n=1):
        if not isinstance(value, dict) or close[0].startswith("agent_"):
            return f"unknown setting `{written}`. Did you mean `{close[0]}`?"
    if isinstance(value, dict):
        return f"unknown table [{written}]. Settings go at the top of the file, in no table."
    return f"unknown setting `{written}`. The settings are: {', '.join(TYPES)}."


def _place(path: str, text: str, key: str) -> str:
    match = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
    return f"{path}:{text.count(chr(10), 0, match.start()) + 1}" if match else path
