"""The guard language: its keys, and one row for each kind of thing that a guard can watch.

This is on the hot path: a kind imports its machinery only when a plain string test says that the call
could concern it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Union

from . import screen
from .call import BrokenGuard, Edit, Guard, ToolCall
from .edits import changing, offending
from .shell.commands import runs_of
from .shell.invocation import Invocation
from .texts import fits, input_of, prose_of

Match = Union[Invocation, Edit, ToolCall]

LEVELS = ("warn", "ask", "block")
KEYS: dict[str, type] = {
    **dict.fromkeys(("level", "command", "tool", "path", "text", "regex", "lacks", "branch"), str),
    **dict.fromkeys(("reply", "new"), bool),
    **dict.fromkeys(("except", "unless_asked", "first_run", "then_run", "then_edit"), list),
    "except_via": str,  # A wrapper, such as `uv run`, through which the command is let through.
}
_TYPE_NAMES = {str: "text that is not empty", bool: "true or false", list: "a list of texts"}
_OF_EVERY_KIND = "level text regex branch unless_asked"
_PUBLISHING = ("git commit", "git tag", "gh pr create", "gh pr edit", "gh pr comment", "glab mr create")


class Kind:
    """A guard is of the first kind for which it has one of the `marks`.

    `find` gives the parts of a call that it objects to, and is asked only if the call has one of its `cues`.
    """

    def __init__(
        self,
        noun: str,
        marks: str,
        also: str,
        cues: Callable[[Guard], Sequence[str]],
        find: Callable[[Guard, ToolCall], Sequence[Match]],
        phrase: Callable[[Guard], str],
    ) -> None:
        self.noun = noun
        self.marks = marks.split()
        self.keys = frozenset(f"{marks} {also} {_OF_EVERY_KIND}".split())
        self.cues = cues
        self.find = find
        self.phrase = phrase


def either(items: Sequence[str]) -> str:
    quoted = [f"`{item}`" for item in items]
    return " or ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def _find_commands(guard: Guard, call: ToolCall) -> Sequence[Invocation]:
    if not screen.might_run(guard["command"], call):
        return ()

    spared = [*(guard.get("except") or ()), *filter(None, [guard.get("except_via")])]
    return [run for run in runs_of(call, guard["command"], spared) if fits(guard, run.source)]


def _find_tool(guard: Guard, call: ToolCall) -> Sequence[Match]:
    names = [name for name in (call.tool, *call.other_names) if screen.name_matches(name, guard["tool"])]
    spared = guard.get("except") or ()
    if (
        not call.tool
        or not names
        or any(screen.name_matches(name, glob) for name in names for glob in spared)
    ):
        return ()

    return [call] if fits(guard, call.once(input_of)) else ()


def _find_reply(guard: Guard, call: ToolCall) -> Sequence[Match]:

    prose = call.once(prose_of)
    return [call] if prose.strip() and fits(guard, prose) else ()


def _find_edits(guard: Guard, call: ToolCall) -> Sequence[Match]:
    found: list[Match] = []
    if screen.might_edit(guard.get("path"), call) and screen.might_add(guard.get("text"), call):
        found += offending(guard, call)
    if call.command and _reads_messages(guard):
        pattern = {key: guard.get(key) for key in ("text", "regex")}
        for command in _PUBLISHING:
            found += _find_commands({**pattern, "command": command}, call)
    return found


def _find_changes(guard: Guard, call: ToolCall) -> Sequence[Match]:
    if not screen.might_edit(guard.get("path"), call):
        return ()

    return changing(guard, call)


def _reads_messages(guard: Guard) -> bool:
    """Text that is forbidden in every file is also forbidden in a commit message or a pull request."""
    return not guard.get("path") and not guard.get("new")


def _holding(guard: Guard) -> str:
    words = {"text": "with", "regex": "matching", "lacks": "without"}
    return " and".join(f" {word} `{guard[key]}`" for key, word in words.items() if guard.get(key))


def _edit_phrase(guard: Guard) -> str:
    path = guard.get("path")
    if guard.get("new"):
        return (f"creating `{path}`" if path else "creating a file") + _holding(guard)
    if not guard.get("text") and not guard.get("regex"):
        return f"writing to `{path}`"
    added = f"`{guard['text']}`" if guard.get("text") else f"text matching `{guard['regex']}`"
    return f"adding {added} " + (f"in `{path}`" if path else "to a file, a commit message or a pull request")


def _follow_up_phrase(guard: Guard) -> str:
    files = f"`{guard['path']}`" if guard.get("path") else "a file"
    lines = f"lines{_holding(guard)} in " if _holding(guard) else ""
    edit = f"creating {files}{_holding(guard)}" if guard.get("new") else f"changing {lines}{files}"
    verb, key = ("running", "then_run") if guard.get("then_run") else ("editing", "then_edit")
    return f"ending a turn after {edit} without {verb} {either(guard[key])}"


COMMAND = Kind(
    "shell command",
    marks="command",
    also="lacks except except_via first_run path",
    cues=lambda guard: screen.command_cues(guard["command"]),
    find=_find_commands,
    phrase=lambda guard: f"running `{guard['command']}`{_holding(guard)}",
)
TOOL = Kind(
    "tool call",
    marks="tool",
    also="lacks except first_run path",
    cues=lambda guard: screen.tool_cues(guard["tool"]),
    find=_find_tool,
    phrase=lambda guard: f"calling the tool `{guard['tool']}`{_holding(guard)}",
)
REPLY = Kind(
    "turn",
    marks="reply",
    also="lacks",
    cues=lambda guard: [screen.ANY_REPLY],
    find=_find_reply,
    phrase=lambda guard: f"a reply{_holding(guard)}",
)
FOLLOW_UP = Kind(
    "turn",
    marks="then_run then_edit",
    also="path new except",
    cues=lambda guard: screen.edit_cues(guard.get("path")),
    find=_find_changes,
    phrase=_follow_up_phrase,
)
EDIT = Kind(
    "edit",
    marks="path text regex new",
    also="except",
    cues=lambda guard: (
        screen.edit_cues(guard.get("path")) + ["commit", "tag", "pr", "mr"] * _reads_messages(guard)
    ),
    find=_find_edits,
    phrase=_edit_phrase,
)
KINDS = (COMMAND, TOOL, REPLY, FOLLOW_UP, EDIT)


def kind_of(guard: object) -> Kind:
    """Raises `BrokenGuard` unless the guard has a shape that this release knows. Files are edited by hand."""
    if not isinstance(guard, dict):
        raise BrokenGuard("a guard must be an object with a level and what it watches")
    if guard.get("level") not in LEVELS:
        raise BrokenGuard(f"a guard's `level` must be warn, ask or block, not {guard.get('level')!r}")
    given = {key for key, value in guard.items() if _is_set(key, value)}
    kind = next((kind for kind in KINDS if not given.isdisjoint(kind.marks)), None)
    if not kind:
        raise BrokenGuard("a guard needs one of `command`, `path`, `text`, `regex`, `tool` and `reply`")
    if not given <= kind.keys:
        mark = next(mark for mark in kind.marks if mark in given)
        raise BrokenGuard(f"`{min(given - kind.keys)}` does not go with `{mark}`")
    for first, second in (("text", "regex"), ("then_run", "then_edit")):
        if first in given and second in given:
            raise BrokenGuard(f"`{first}` does not go with `{second}`; give the rule a guard for each")
    if "first_run" in kind.keys and "path" in given and "first_run" not in given:
        raise BrokenGuard(f"`path` goes with `{kind.marks[0]}` only to narrow `first_run`")
    if kind is REPLY and given.isdisjoint(("text", "regex", "lacks")):
        raise BrokenGuard("`reply` needs `text`, `regex` or `lacks`")
    return kind


def _is_set(key: str, value: object) -> bool:
    if key not in KEYS:
        raise BrokenGuard(f"`{key}` is not a key that this version knows")
    if value is None:
        return False
    texts = value if isinstance(value, list) else [value] if isinstance(value, str) else []
    blanks = "" if key in ("text", "regex") else None
    if type(value) is not KEYS[key] or not all(isinstance(t, str) and t.strip(blanks) for t in texts):
        raise BrokenGuard(f"a guard's `{key}` must be {_TYPE_NAMES[KEYS[key]]}")
    return bool(value)
