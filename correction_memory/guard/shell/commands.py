"""Command guards: does a command line run this program, with these subcommands and flags?"""

from __future__ import annotations

import shlex

from ..call import GuardError, ToolCall
from .invocation import Invocation, read_invocation
from .programs import UNORDERED_OPERANDS
from .walk import trace


def runs(call: ToolCall, forbidden: str, except_via: object = None) -> bool:
    pattern, invocations = parse_forbidden(forbidden), call.once(trace).invocations
    spared = {inner for outer in invocations if outer.command == except_via for inner in _inside(outer)}
    return any(_matches(pattern, invocation) for invocation in invocations if invocation not in spared)


def wrapper_around(call: ToolCall, forbidden: str) -> str | None:
    """The command, such as `uv run`, through which this call runs the forbidden one."""
    pattern = parse_forbidden(forbidden)
    wrappers = (
        outer for outer in call.once(trace).invocations for inner in outer.wrapped if _matches(pattern, inner)
    )
    return next((outer.command for outer in wrappers), None)


def _inside(outer: Invocation) -> list[Invocation]:
    return [each for inner in outer.wrapped for each in (inner, *_inside(inner))]


def parse_forbidden(forbidden: str) -> Invocation:
    """Read a guard's command as real ones are read, so that aliases work in both directions."""
    lexer = shlex.shlex(forbidden, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise GuardError(f"cannot read the command {forbidden!r}: {str(error).lower()}") from None
    if not words or any(not word.strip("();<>|&") for word in words):
        raise GuardError(
            f"{forbidden!r} is not a single command; give one program, its subcommands and flags"
        )
    if words[0].startswith("-") or any(mark in words[0] for mark in "=*$`"):
        raise GuardError(f"{forbidden!r} must start with the name of a program")
    return read_invocation(words)


def _matches(pattern: Invocation, actual: Invocation) -> bool:
    # A guard that stops short of a subcommand means its flags wherever they stand.
    flags = actual.flags if pattern.command == actual.command else {**actual.global_flags, **actual.flags}
    return (
        pattern.program == actual.program
        and _has_operands(pattern, actual)
        and _has_flags(pattern.flags, flags)
        and _has_flags(pattern.global_flags, actual.global_flags)
        and set(pattern.scripts) - {""} <= set(actual.scripts)
        and all(any(_matches(wanted, inner) for inner in actual.wrapped) for wanted in pattern.wrapped)
    )


def _has_operands(pattern: Invocation, actual: Invocation) -> bool:
    wanted = pattern.operands
    if pattern.command == actual.command and pattern.command in UNORDERED_OPERANDS:
        return set(wanted) <= set(actual.operands)
    certain = [word for position, word in enumerate(actual.operands) if position not in actual.doubtful]
    return wanted in (actual.operands[: len(wanted)], certain[: len(wanted)])


def _has_flags(wanted: dict[str, list[str]], actual: dict[str, list[str]]) -> bool:
    return all(
        name in actual and (set(values) <= set(actual[name]) if values else actual[name] != ["false"])
        for name, values in wanted.items()
    )
