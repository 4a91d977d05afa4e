"""Guards as they come in from a person or a model."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Optional

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, create_model

from .call import BrokenGuard, Guard, GuardError, ToolCall
from .check import validate
from .kinds import COMMAND, KEYS, TOOL, Kind
from .screen import alternatives, name_matches
from .shell.commands import parse_forbidden, runs_of
from .timed_regex import count_matches

_TOOL_NAME = re.compile(
    r"mcp__.*|Agent|Task|Bash|Read|Write|Edit|Grep|Glob|Skill|apply_patch|sessions_spawn|web_(search|fetch)"
    r"|(Web|Todo|Notebook|Multi|Ask|Enter|Exit|Cron)([A-Z][a-z]+)+"
)

MAX_GUARDS = 50

_Text = Annotated[str, Field(max_length=2000)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Level = Annotated[Literal["warn", "ask", "block"], BeforeValidator(lambda value: str(value).lower())]
_TYPES = {str: _Text, bool: bool, list: Annotated[list[_Text], Field(max_length=100), _OneOrMany]}
_FIELDS: dict[str, Any] = {key: (Optional[_TYPES[kind]], None) for key, kind in KEYS.items()}
_FIELDS["level"] = (_Level, "ask")
_Spec = create_model("Guard", __config__=ConfigDict(extra="forbid"), **_FIELDS)


def refuse_unsound(kind: Kind, guard: Guard) -> None:
    checks: dict[str, Callable[[str], object]] = {
        **dict.fromkeys(("command", "first_run", "then_run"), _command),
        **dict.fromkeys(("regex", "lacks"), _regex),
        **dict.fromkeys(("path", "then_edit"), alternatives),
        "tool": _tool,
        "branch": _branch,
        "except": lambda spared: _exception(kind, guard, spared),
    }
    for key, check in checks.items():
        value = guard.get(key) or []
        for item in [value] if isinstance(value, str) else value:
            try:
                check(item)
            except GuardError as error:
                raise BrokenGuard(f"`{key}`: {error}") from None
    if guard.get("text") and guard.get("lacks") and count_matches(guard["lacks"], guard["text"]):
        raise BrokenGuard("`lacks` matches the `text` itself, so the guard could never fire; drop one")


def _command(command: str) -> None:
    if _TOOL_NAME.fullmatch(name := command.split()[0]):
        raise BrokenGuard(f"{name} is a tool, which no shell runs; use --tool {name}")
    if any("*" in word and word.strip("*./") for word in parse_forbidden(command).operands[:1]):
        raise BrokenGuard(f"{command!r} has a wildcard, which is matched literally; narrow it with --regex")


def _tool(name: str) -> None:
    if re.search(r"[\s(|]", name):
        raise BrokenGuard(f"no tool is named {name!r}; give one name or glob, or use --command for a program")
    if name.startswith("mcp__") and name.count("__") == 1 and "*" not in name:
        raise BrokenGuard(f"{name} is a server; use --tool '{name}__*' for all its tools")


def _regex(pattern: str) -> None:
    if count_matches(pattern, "") and count_matches(pattern, "\0"):
        raise BrokenGuard(f"the regex {pattern!r} matches empty text; make it require something")


def _branch(name: str) -> None:
    if re.search(r"[\s~^:|]|^(origin|refs)/", name):
        raise BrokenGuard(f"{name!r} is not a branch's own name; give one such as main, or a glob")


def _exception(kind: Kind, guard: Guard, spared: str) -> None:
    if kind is COMMAND:
        _command(spared)
        covers_all = not runs_of(ToolCall(guard["command"]), guard["command"], [spared])
    elif kind is TOOL:
        covers_all = name_matches(guard["tool"], spared)
    else:
        covers_all = bool({"*", "**", guard.get("path")} & {spared, *alternatives(spared)})
    if covers_all:
        raise BrokenGuard(f"{spared!r} lets everything through, so the guard could never fire; narrow it")


def read_guards(value: object) -> list[dict[str, Any]]:
    """One guard or a list of them, as they are stored. Raises `BrokenGuard` with the key and the cause."""
    specs = value if isinstance(value, list) else [value]
    if not 0 < len(specs) <= MAX_GUARDS:
        raise BrokenGuard(f"give between 1 and {MAX_GUARDS} guards")
    guards = []
    for number, spec in enumerate(specs, 1):
        try:
            guards.append(_read(spec))
        except BrokenGuard as error:
            raise BrokenGuard(f"in guard {number}, {error}" if specs[1:] else str(error)) from None
    return guards


def _read(spec: object) -> dict[str, Any]:
    if not isinstance(spec, dict):
        raise BrokenGuard('a guard must be an object, such as {"command": "npm"}')
    try:
        fields = _Spec.model_validate(spec).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        cause = _unknown(key) if key not in KEYS else first["msg"].removeprefix("Input ")
        raise BrokenGuard(f"`{key}`: {cause}") from None
    guard = {key: value for key, value in fields.items() if value or value == ""}
    validate(guard)
    return guard


def _unknown(key: str) -> str:
    close = difflib.get_close_matches(key, KEYS, n=1)
    return "no such key; " + (f"the nearest is `{close[0]}`" if close else f"the keys are {', '.join(KEYS)}")
