"""Check a tool call against a guard.

A guard is a dict with a `level` and one of `command`, `path`, `text` and `regex`; the last two may be
narrowed by `path`, and a command by `except_via`, a wrapper such as `uv run`. This is on the hot path: each
kind imports its machinery only when a plain string test says that the call could concern it.
"""

from __future__ import annotations

from .call import GuardError
from .screen import might_run, might_write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .call import ToolCall

LEVELS = ("warn", "ask", "block")
_KINDS = ("command", "text", "regex", "path")


def violates(guard: Mapping[str, Any], call: ToolCall) -> bool:
    """Whether `call` does what `guard` forbids. Raises `GuardError` if that cannot be told."""
    kind = _kind_of(guard)
    if kind == "command":
        return _runs(guard["command"], guard.get("except_via"), call)
    if kind == "path":
        return _edits(guard["path"], call) or _writes_from_shell(guard["path"], call)
    if not call.edits:
        return False
    from .edits import adds

    return adds(call, guard[kind], is_regex=kind == "regex", within=guard.get("path"))


def validate(guard: Mapping[str, Any]) -> None:
    """Raise `GuardError`, saying what to change, unless `guard` can be enforced."""
    from .globs import alternatives
    from .shell.commands import parse_forbidden
    from .timed_regex import count_matches

    kind = _kind_of(guard)
    if kind == "command":
        parse_forbidden(guard["command"])
    if kind == "regex" and count_matches(guard["regex"], ""):
        raise GuardError(f"the regex {guard['regex']!r} matches empty text; make it require something")
    if guard.get("path") is not None:
        alternatives(guard["path"])


def describe(guard: Mapping[str, Any]) -> str:
    """What the guard forbids, as a phrase such as "running `npm`". Never raises."""
    try:
        kind = _kind_of(guard)
    except GuardError as error:
        return f"a broken guard ({error})"
    action = {"command": "running", "path": "writing to", "text": "adding", "regex": "adding text matching"}
    place = f" in `{guard['path']}`" if kind != "path" and guard.get("path") else ""
    exception = f", except through `{guard['except_via']}`" if guard.get("except_via") else ""
    return f"{action[kind]} `{guard[kind]}`{place}{exception}"


def _kind_of(guard: object) -> str:
    if not isinstance(guard, dict):
        raise GuardError("a guard must be an object with a level and a command, path, text or regex")
    if guard.get("level") not in LEVELS:
        raise GuardError(f"a guard's level must be warn, ask or block, not {guard.get('level')!r}")
    kinds = [kind for kind in _KINDS if guard.get(kind) is not None]
    for kind in kinds:
        value = guard[kind]
        if not isinstance(value, str) or not (value if kind in ("text", "regex") else value.strip()):
            raise GuardError(f"a guard's {kind} must be text that is not empty")
    if len(kinds) != 1 and kinds not in (["text", "path"], ["regex", "path"]):
        raise GuardError("a guard needs one of command, path, text and regex; text and regex may add a path")
    return kinds[0]


def _runs(forbidden: str, except_via: object, call: ToolCall) -> bool:
    if not call.command or not might_run(forbidden, call):
        return False
    from .shell.commands import runs

    return runs(call, forbidden, except_via)


def _edits(glob: str, call: ToolCall) -> bool:
    if not call.edits:
        return False
    from .edits import edits_within

    return bool(edits_within(call, glob))


def _writes_from_shell(glob: str, call: ToolCall) -> bool:
    if not call.command or not might_write(glob, call):
        return False
    from .shell.writes import writes_to

    return writes_to(call, glob)
