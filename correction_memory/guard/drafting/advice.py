"""A guard must let through what its own rule asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from ..call import Edit, GuardError, ToolCall
from ..check import violates
from ..shell.commands import wrapper_around
from .idioms import Guard
from .phrasing import clauses, pattern, sentences, shown
from .sentence_forms import PROHIBITION

_ADVICE = (
    r"(?:(?:always|only|just|we) |一律|都|请|要)*(?:(?:use|run|prefer|edit) |使?用|运行)\s*(.+)"
    r"|(.+) (?:is|are) (?:fine|ok|okay|allowed)\b"
)
_PACKAGE_RUNNERS = ("python", "npx", "pnpx", "bunx", "uvx")
_ROOT = "/project"


def sparing(guard: Guard, wording: str) -> Guard:
    """For "use uv run pytest, not pytest": the guard, made to let through the form that the rule wants."""
    for wanted in _wanted(wording) if "command" in guard else ():
        with suppress(GuardError):
            wanted += f" {guard['command']}" * wanted.endswith((" run", " exec"))
            wrapper = wrapper_around(ToolCall(wanted, cwd=_ROOT), guard["command"])
            if wrapper and (" " in wrapper or wrapper in _PACKAGE_RUNNERS):  # Never `sudo` and its like.
                return {**guard, "except_via": wrapper}
    return guard


def suits(guard: Guard, wording: str) -> bool:
    """Whether the guard lets through what the rule plainly asks for."""
    if {
        "first_run",
        "then_run",
        "then_edit",
        "unless_asked",
        "lacks",
        "branch",
        "new",
        "tool",
    } & guard.keys():
        return True  # It stops a thing only at times, or not a thing that advice could name.
    try:
        return not any(violates({"level": "ask", **guard}, _call_for(wanted)) for wanted in _wanted(wording))
    except GuardError:
        return False


def _wanted(wording: str) -> Iterator[str]:
    """What follows "use" or "run" where that opens a clause, up to any contrast."""
    for sentence in sentences(wording):
        for clause in clauses(sentence):
            if advice := pattern(_ADVICE).match(clause):
                wanted = pattern(rf"{PROHIBITION}|\bnot | over ").split(advice[1] or advice[2])[0]
                yield re.split(r"[^ -~]", shown(wanted).replace("`", ""))[0].strip()


def _call_for(wanted: str) -> ToolCall:
    """Advice could name a command, a file or some code."""
    return ToolCall(wanted, [Edit(wanted.partition(" ")[0], wanted)], cwd=_ROOT)
