"""The guard language: the kinds of thing that a guard can watch, and the one declaration of each key.

How a key is validated, its flag on the command line and its part in a description all follow from its row.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..text.patterns import find_all
from . import LEVELS, OFF
from .call import BrokenGuard, Guard, GuardError
from .globs import alternatives, name_matches
from .shell.commands import covers, parse_forbidden

MAX_GUARDS = 50
MAX_SECONDS = 0.5  # For one search with a guard's regex.

_LONGEST_TEXT = 2000
_LONGEST_LIST = 100
_NO_OBJECT = 'a guard must be an object, such as {"command": "npm"}'
_TYPE_NAMES = {str: "text that is not empty", bool: "true or false", list: "a list of texts"}
_TOOL_NAME = (
    r"mcp__.*|Agent|Task|Bash|Read|Write|Edit|Grep|Glob|Skill|apply_patch|sessions_spawn|web_(search|fetch)"
    r"|(Web|Todo|Notebook|Multi|Ask|Enter|Exit|Cron)([A-Z][a-z]+)+"
)


class Kind(NamedTuple):
    noun: str  # What a replay counts.
    marks: tuple[str, ...]  # A guard is of the first kind for which it has one of these keys.


JUDGE = Kind("turn", ("judge",))
COMMAND = Kind("shell command", ("command",))
TOOL = Kind("tool call", ("tool",))
REPLY = Kind("turn", ("reply",))
READ = Kind("tool call", ("read",))
FOLLOW_UP = Kind("turn", ("then_run", "then_edit"))
EDIT = Kind("edit", ("path", "text", "regex", "new"))
KINDS = (JUDGE, COMMAND, TOOL, REPLY, READ, FOLLOW_UP, EDIT)


class Key(NamedTuple):
    type: type
    help: str
    kinds: tuple[Kind, ...]  # Those that it goes with.
    metavar: str = "TEXT"  # Empty for a key that only we write, which has no flag.
    # Raises `BrokenGuard` for a value, or an item of a list, with which the guard could not work.
    check: Callable[[str, Guard], object] | None = None
    words: str = ""  # How a description says it, for a key that only narrows a guard.


def bans_text(guard: Guard) -> bool:
    return bool(guard.get("text") or guard.get("regex"))


def fits(guard: Guard, text: str) -> bool:
    """Tells whether the text has the guard's `text` or `regex`, and not its `lacks`."""
    if bans_text(guard) and not occurrences(guard, text):
        return False
    return not guard.get("lacks") or not _search(guard["lacks"], text)


def occurrences(guard: Guard, text: str) -> list[tuple[int, int]]:
    """Returns where each piece of the guard's `text` or `regex` starts and ends."""
    if not guard.get("text"):
        return _search(guard["regex"], text) if text else []
    if guard["text"] not in text:  # `check` asks this of every hunk for every guard.
        return []
    return [match.span() for match in re.finditer(re.escape(guard["text"]), text)]


def _search(pattern: str, text: str) -> list[tuple[int, int]]:
    try:
        return find_all(pattern, text, MAX_SECONDS)
    except ValueError as error:
        raise BrokenGuard(f"the regex {pattern!r} is not valid: {error}") from None
    except TimeoutError:
        raise GuardError(f"the regex {pattern!r} ran for more than {MAX_SECONDS:g} s; simplify it") from None
    except ImportError as error:
        raise GuardError(f"the package {error.name} did not load; install the plugin again") from None


def _check_command(command: str, _guard: Guard) -> None:
    name = command.split()[0]
    if re.fullmatch(_TOOL_NAME, name):
        raise BrokenGuard(f"{name} is a tool, which no shell runs; use --tool {name}")
    if any("*" in word and word.strip("*./") for word in parse_forbidden(command).operands[:1]):
        raise BrokenGuard(f"{command!r} has a wildcard, which is matched literally; narrow it with --regex")


def _check_tool(name: str, _guard: Guard) -> None:
    if re.search(r"[\s(|]", name):
        raise BrokenGuard(f"no tool is named {name!r}; give one name or glob, or use --command for a program")
    if name.startswith("mcp__") and name.count("__") == 1 and "*" not in name:
        raise BrokenGuard(f"{name} is a server; use --tool '{name}__*' for all its tools")


def _check_glob(glob: str, _guard: Guard) -> None:
    alternatives(glob)


def _check_regex(pattern: str, _guard: Guard) -> None:
    if _search(pattern, "") and _search(pattern, "\0"):
        raise BrokenGuard(f"the regex {pattern!r} matches empty text; make it require something")


def _check_lacks(pattern: str, guard: Guard) -> None:
    _check_regex(pattern, guard)
    if guard.get("text") and _search(pattern, guard["text"]):
        raise BrokenGuard("it matches the `text` itself, so the guard could never fire; drop one")


def _check_branch(name: str, _guard: Guard) -> None:
    if re.search(r"[\s~^:|]|^(origin|refs)/", name):
        raise BrokenGuard(f"{name!r} is not a branch's own name; give one such as main, or a glob")


def _check_exception(excepted: str, guard: Guard) -> None:
    if guard.get("command"):
        _check_command(excepted, guard)
        covers_all = covers(excepted, guard["command"])
    elif guard.get("tool"):
        covers_all = name_matches(guard["tool"], excepted)
    else:
        covers_all = not {"*", "**", guard.get("path")}.isdisjoint([excepted, *alternatives(excepted)])
    if covers_all:
        raise BrokenGuard(f"{excepted!r} lets everything through, so the guard could never fire; narrow it")


_LITERAL = tuple(kind for kind in KINDS if kind is not JUDGE)
_WITH_TEXT = tuple(kind for kind in _LITERAL if kind is not READ)
_ON_CALLS_AND_FILES = tuple(kind for kind in KINDS if kind is not REPLY)

KEYS = {
    "level": Key(str, "warn the model, ask you (the default), block, or off.", KINDS),
    "command": Key(str, "A program, with any subcommands and flags.", (COMMAND,), check=_check_command),
    "tool": Key(str, "A tool's name, MCP tools included.", (TOOL,), "GLOB", _check_tool),
    "path": Key(str, "Files not to write, or to check for text.", _ON_CALLS_AND_FILES, "GLOB", _check_glob),
    "text": Key(str, "Text that must not be added, or in what is watched.", _WITH_TEXT),
    "regex": Key(str, "As --text, by regular expression.", _WITH_TEXT, check=_check_regex),
    "lacks": Key(str, "A regular expression that must be found.", (COMMAND, TOOL, REPLY), check=_check_lacks),
    "branch": Key(str, "Only a push to this branch, or a call on it.", _LITERAL, "NAME", _check_branch),
    "reply": Key(bool, "The agent's last message of a turn.", (REPLY,)),
    "read": Key(bool, "A read of the files in --path, by a tool or a program.", (READ,)),
    "judge": Key(bool, "A model judges each turn against the rule, at one call a turn.", (JUDGE,)),
    "new": Key(bool, "Only a file that did not exist; or only one that did.", (FOLLOW_UP, EDIT)),
    "except": Key(list, "What is let through.", _ON_CALLS_AND_FILES, "TEXT", _check_exception, "except"),
    "except_in": Key(
        list, "Passes if all the files that it names lie here.", (COMMAND,), "GLOB", _check_glob, "except in"
    ),
    "except_via": Key(str, "A wrapper, such as `uv run`.", (COMMAND,), "", words="except through"),
    "except_exactly": Key(list, "Whole commands, word for word.", (COMMAND,), "", words="except exactly"),
    "first_run": Key(list, "Must succeed first, after the last edit.", (COMMAND, TOOL), check=_check_command),
    "unless_asked": Key(list, "Unless your message asks for it.", _LITERAL, "WORD"),
    "then_run": Key(list, "Must succeed before the turn ends.", (FOLLOW_UP,), check=_check_command),
    "then_edit": Key(list, "Must be edited in the same turn.", (FOLLOW_UP,), "GLOB", _check_glob),
}


def read_guards(value: object) -> list[dict[str, Any]]:
    """Returns one guard or a list of them as they are stored. Raises `BrokenGuard` with the key and cause."""
    specs = as_list(value)
    if not 0 < len(specs) <= MAX_GUARDS:
        raise BrokenGuard(f"give between 1 and {MAX_GUARDS} guards")
    guards = []
    for number, spec in enumerate(specs, 1):
        try:
            guards.append(_read_guard(spec))
        except BrokenGuard as error:
            raise BrokenGuard(f"in guard {number}, {error}" if specs[1:] else str(error)) from None
    return guards


def _read_guard(spec: Any) -> dict[str, Any]:
    """A person or a model may leave out the level, or give one text for a list."""
    if not isinstance(spec, dict):
        raise BrokenGuard(_NO_OBJECT)
    guard = {**spec, "level": str(spec.get("level", "ask")).lower()}
    for key in (key for key in KEYS if guard.get(key) is not None):
        values = as_list(guard[key])
        if len(values) > _LONGEST_LIST or any(len(str(value)) > _LONGEST_TEXT for value in values):
            raise BrokenGuard(f"`{key}` may have at most {_LONGEST_LIST} texts of {_LONGEST_TEXT} characters")
        guard[key] = values if KEYS[key].type is list else guard[key]
    validate(guard)
    return {key: guard[key] for key in KEYS if _is_set(key, guard.get(key))}


def is_valid(guard: Guard) -> bool:
    try:
        validate(guard)
    except GuardError:
        return False
    return True


def validate(guard: Guard) -> None:
    """Raises `BrokenGuard`, saying what to change, unless `guard` can be enforced."""
    kind_of(guard)
    for key, value in guard.items():
        try:
            if value and (check := KEYS[key].check):
                for item in as_list(value):
                    check(item, guard)
        except GuardError as error:
            raise BrokenGuard(f"`{key}`: {error}") from None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_set(key: str, value: object) -> bool:
    """`new` is the one key for which false says something: the file already existed."""
    return value is not None if key == "new" else bool(value)


def kind_of(guard: object) -> Kind:
    """Raises `BrokenGuard` unless the guard has a shape that this release knows. Files are edited by hand."""
    if not isinstance(guard, dict):
        raise BrokenGuard(_NO_OBJECT)
    if guard.get("level") not in (*LEVELS, OFF):
        raise BrokenGuard(f"a guard's `level` must be warn, ask, block or off, not {guard.get('level')!r}")
    for key, value in guard.items():
        _check_type(key, value)
    given = {key for key, value in guard.items() if _is_set(key, value)}
    kind = next((kind for kind in KINDS if not given.isdisjoint(kind.marks)), None)
    if not kind:
        raise BrokenGuard(
            "a guard needs one of `command`, `path`, `text`, `regex`, `tool`, `reply` and `judge`"
        )
    mark = next(mark for mark in kind.marks if mark in given)
    if strangers := [key for key in given if kind not in KEYS[key].kinds]:
        raise BrokenGuard(f"`{min(strangers)}` does not go with `{mark}`")
    for first, second in (("text", "regex"), ("then_run", "then_edit")):
        if first in given and second in given:
            raise BrokenGuard(f"`{first}` does not go with `{second}`; give the rule a guard for each")
    if kind in (COMMAND, TOOL) and "path" in given and "first_run" not in given:
        raise BrokenGuard(f"`path` goes with `{mark}` only to narrow `first_run`")
    if kind is REPLY and given.isdisjoint(("text", "regex", "lacks")):
        raise BrokenGuard("`reply` needs `text`, `regex` or `lacks`")
    if kind is READ and "path" not in given:
        raise BrokenGuard("`read` needs `path`")
    return kind


def _check_type(key: str, value: object) -> None:
    if key not in KEYS:
        close = difflib.get_close_matches(str(key), KEYS, n=1)
        hint = f"the nearest is `{close[0]}`" if close else f"the keys are {', '.join(KEYS)}"
        raise BrokenGuard(f"`{key}`: no such key; {hint}")
    if value is None:
        return
    texts = [] if isinstance(value, bool) else as_list(value)
    blanks = "" if key in ("text", "regex") else None  # A guard may well ban a tab.
    has_texts = all(isinstance(text, str) and text.strip(blanks) for text in texts)
    if type(value) is not KEYS[key].type or not has_texts:
        raise BrokenGuard(f"a guard's `{key}` must be {_TYPE_NAMES[KEYS[key].type]}")
