"""The guard language: the kinds of thing that a guard can watch, and the one declaration of each key.

How a key is validated, its flag on the command line and its part in a description all follow from its row.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Union

from .call import BrokenGuard, Edit, Guard, ToolCall
from .globs import alternatives, name_matches
from .shell.commands import covers, parse_forbidden
from .shell.invocation import Invocation
from .texts import search
from .toolchain import TESTS

Match = Union[Invocation, Edit, ToolCall]

LEVELS = ("warn", "ask", "block")  # The mildest first.
OFF = "off"  # A guard at this level keeps its keys, and stops nothing.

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
    # Where its `words` stand in a description. A key with none is worded by its kind.
    part: Literal["", "content", "limit", "excuse"] = ""
    words: Callable[[Any, Guard], str] = lambda value, guard: ""


def either(items: Sequence[str]) -> str:
    return one_of([item if item == TESTS else f"`{item}`" for item in items])


def one_of(phrases: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def pattern_in_words(pattern: str) -> str:
    """Gives the words that a plain regex finds. Any other is not shown, since few people could read it."""
    plain = re.sub(r"\(\?i\)|\(\?<?[!=][^()]*\)|\\b|\\s\*|^\^|\$$", "", pattern)
    plain = re.sub(r"\\s\+?", " ", plain)
    plain = re.sub(r"^\((?:\?:)?([^()]*)\)$", r"\1", plain)
    if not re.fullmatch(r"(?:[^\\.*+?()\[\]{}^$]|\\[^\w|])+", plain) or plain.count("|") > 3:
        return "text of a certain pattern"
    return either([re.sub(r"\\(.)", r"\1", choice) for choice in plain.split("|")])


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
    if search(pattern, "") and search(pattern, "\0"):
        raise BrokenGuard(f"the regex {pattern!r} matches empty text; make it require something")


def _check_lacks(pattern: str, guard: Guard) -> None:
    _check_regex(pattern, guard)
    if guard.get("text") and search(pattern, guard["text"]):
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


def _branch_words(branch: str, guard: Guard) -> str:
    is_push = "push" in (guard.get("command") or "")
    return f" {'to' if is_push else 'on'} the branch `{branch}`"


def _first_run_words(commands: Sequence[str], guard: Guard) -> str:
    verb = "have passed" if commands[-1] == TESTS else "has succeeded"
    files = f" of `{guard['path']}`" if guard.get("path") else ""
    return f"{either(commands)} {verb} since the last edit{files}"


_LITERAL = tuple(kind for kind in KINDS if kind is not JUDGE)
_WITH_TEXT = tuple(kind for kind in _LITERAL if kind is not READ)
_ON_CALLS_AND_FILES = tuple(kind for kind in KINDS if kind is not REPLY)

KEYS = {
    "level": Key(str, "warn the model, ask you (the default), block, or off.", KINDS),
    "command": Key(str, "A program, with any subcommands and flags.", (COMMAND,), check=_check_command),
    "tool": Key(str, "A tool's name, MCP tools included.", (TOOL,), "GLOB", _check_tool),
    "path": Key(str, "Files not to write, or to check for text.", _ON_CALLS_AND_FILES, "GLOB", _check_glob),
    "text": Key(
        str,
        "Text that must not be added, or in what is watched.",
        _WITH_TEXT,
        part="content",
        words=lambda text, _: f"with `{text}`",
    ),
    "regex": Key(
        str,
        "As --text, by regular expression.",
        _WITH_TEXT,
        check=_check_regex,
        part="content",
        words=lambda pattern, _: f"with {pattern_in_words(pattern)}",
    ),
    "lacks": Key(
        str,
        "A regular expression that must be found.",
        (COMMAND, TOOL, REPLY),
        check=_check_lacks,
        part="content",
        words=lambda pattern, _: f"without {pattern_in_words(pattern)}",
    ),
    "branch": Key(
        str,
        "Only a push to this branch, or a call on it.",
        _LITERAL,
        "NAME",
        _check_branch,
        part="limit",
        words=_branch_words,
    ),
    "reply": Key(bool, "The agent's last message of a turn.", (REPLY,)),
    "read": Key(bool, "A read of the files in --path, by a tool or a program.", (READ,)),
    "judge": Key(bool, "A model judges each turn against the rule, at one call a turn.", (JUDGE,)),
    "new": Key(bool, "Only a file that did not exist; or only one that did.", (FOLLOW_UP, EDIT)),
    "except": Key(
        list,
        "What is let through.",
        _ON_CALLS_AND_FILES,
        check=_check_exception,
        part="limit",
        words=lambda excepted, _: f", except {either(excepted)}",
    ),
    "except_in": Key(
        list,
        "The command passes if all the files that it names lie here.",
        (COMMAND,),
        "GLOB",
        _check_glob,
        part="limit",
        words=lambda globs, _: f", except in {either(globs)}",
    ),
    "except_via": Key(
        str,
        "A wrapper, such as `uv run`, through which the command is let through.",
        (COMMAND,),
        "",
        part="limit",
        words=lambda wrapper, _: f", except through `{wrapper}`",
    ),
    "except_exactly": Key(
        list,
        "Commands that are let through word for word, and with nothing added.",
        (COMMAND,),
        "",
        part="limit",
        words=lambda commands, _: f", except exactly {either(commands)}",
    ),
    "first_run": Key(
        list,
        "Must succeed first, after the last edit.",
        (COMMAND, TOOL),
        check=_check_command,
        part="excuse",
        words=_first_run_words,
    ),
    "unless_asked": Key(
        list,
        "Unless your message asks for it.",
        _LITERAL,
        "WORD",
        part="excuse",
        words=lambda _words, _: "you ask for it",
    ),
    "then_run": Key(list, "Must succeed before the turn ends.", (FOLLOW_UP,), check=_check_command),
    "then_edit": Key(list, "Must be edited in the same turn.", (FOLLOW_UP,), "GLOB", _check_glob),
}


def kinds_for(call: ToolCall) -> list[Kind]:
    """Return the kinds of guard that could object to this call."""
    subjects = {
        COMMAND: call.command,
        TOOL: call.tool or call.other_names,
        REPLY: call.reply,
        READ: call.command or call.reads,
        EDIT: call.command or call.edits,
    }
    return [kind for kind, subject in subjects.items() if subject]


def is_set(key: str, value: object) -> bool:
    """`new` is the one key for which false says something: the file already existed."""
    return value is not None if key == "new" else bool(value)


def kind_of(guard: object) -> Kind:
    """Raises `BrokenGuard` unless the guard has a shape that this release knows. Files are edited by hand."""
    if not isinstance(guard, dict):
        raise BrokenGuard("a guard must be an object with a level and what it watches")
    if guard.get("level") not in (*LEVELS, OFF):
        raise BrokenGuard(f"a guard's `level` must be warn, ask, block or off, not {guard.get('level')!r}")
    for key, value in guard.items():
        _check_type(key, value)
    given = {key for key, value in guard.items() if is_set(key, value)}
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
        raise BrokenGuard(f"`{key}` is not a key that this version knows")
    if value is None:
        return
    texts = value if isinstance(value, list) else [value]
    blanks = "" if key in ("text", "regex") else None  # A guard may well ban a tab.
    has_texts = isinstance(value, bool) or all(isinstance(text, str) and text.strip(blanks) for text in texts)
    if type(value) is not KEYS[key].type or not has_texts:
        raise BrokenGuard(f"a guard's `{key}` must be {_TYPE_NAMES[KEYS[key].type]}")
