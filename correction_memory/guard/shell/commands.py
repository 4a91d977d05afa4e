"""Does a command line run this program, with these subcommands and flags?"""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..call import BrokenGuard, ToolCall, remembered
from .invocation import Invocation, read_invocation
from .programs import DRY_RUN_FLAGS, SCRIPT_RUNNERS, UNORDERED_OPERANDS, WRAPPERS
from .walk import trace


def runs_of(call: ToolCall, command: str, spared: Sequence[str] = ()) -> list[Invocation]:
    """Less dry runs, and those that are `spared` or are run through a command that is."""
    pattern, exceptions = parse_forbidden(command), [parse_forbidden(each) for each in spared]
    found = [run for run in call.once(trace).invocations if _matches(pattern, run)]
    return [
        run
        for run in found
        if (_is_dry(pattern) or not any(map(_is_dry, run.innermost_first())))
        and not any(_spares(exception, run) for exception in exceptions)
    ]


def required_runs(call: ToolCall, commands: Sequence[str]) -> list[Invocation]:
    """The runs of any of the commands, with or without the wrappers that they are written with."""
    return [run for command in commands for run in runs_of(call, _unwrapped(command))]


def wrapper_around(call: ToolCall, forbidden: str) -> str | None:
    """The command, such as `uv run`, through which this call runs the forbidden one."""
    return next((run.wrapper.command for run in runs_of(call, forbidden) if run.wrapper), None)


def things_named(command: str, run: Invocation) -> list[str]:
    """The packages or files that this run of the command acts on."""
    own = parse_forbidden(command).operands + run.operands[: run.subcommand_count]
    return [operand for operand in run.operands if operand not in own]


@remembered
def parse_forbidden(forbidden: str) -> Invocation:
    """Read a guard's command as real ones are read, so that aliases work in both directions."""
    lexer = shlex.shlex(forbidden, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise BrokenGuard(f"cannot read the command {forbidden!r}: {str(error).lower()}") from None
    if not words or any(not word.strip("();<>|&") for word in words):
        raise BrokenGuard(
            f"{forbidden!r} is not a single command; give one program, its subcommands and flags"
        )
    if words[0].startswith("-") or any(mark in words[0] for mark in "=*$`"):
        raise BrokenGuard(f"{forbidden!r} must start with the name of a program")
    return read_invocation(words)


@remembered
def _unwrapped(command: str) -> str:
    pattern = parse_forbidden(command)
    while pattern.command in WRAPPERS and pattern.wrapped:
        pattern = pattern.wrapped[0]
    return shlex.join(pattern.words)


def _is_dry(run: Invocation) -> bool:
    flags = ("--help", "-help", "--dry-run", "--dryrun", *DRY_RUN_FLAGS.get(run.command, ()))
    given = {**run.global_flags, **run.flags}
    return any(flag in given and given[flag] not in (["false"], ["none"]) for flag in flags)


def _spares(exception: Invocation, run: Invocation) -> bool:
    """As a wrapper, any Python is as good as another."""
    return _matches(exception, run) or any(
        (exception.program == outer.program or exception.command == outer.command)
        and _has_arguments(exception, outer)
        for outer in run.wrappers()
    )


def _matches(pattern: Invocation, actual: Invocation) -> bool:
    return pattern.program == actual.program and _has_arguments(pattern, actual)


def _has_arguments(pattern: Invocation, actual: Invocation) -> bool:
    # A guard that stops short of a subcommand means its flags wherever they stand.
    flags = actual.flags if pattern.command == actual.command else {**actual.global_flags, **actual.flags}
    wanted_script = _script_of(pattern)
    return (
        _has_flags(pattern.flags, flags)
        and _has_flags(pattern.global_flags, actual.global_flags)
        and (pattern.words[-1] != "--" or "--" in actual.words)
        and set(pattern.scripts) - {""} <= set(actual.scripts)
        and (
            (pattern.words[-1:] == [wanted_script] and wanted_script == _script_of(actual))
            or (
                _has_operands(pattern, actual)
                and all(any(_matches(want, inner) for inner in actual.wrapped) for want in pattern.wrapped)
            )
        )
    )


def _script_of(run: Invocation) -> str | None:
    """The name in both `pnpm test` and `pnpm run test`."""
    if run.program not in SCRIPT_RUNNERS:
        return None
    names = run.operands or [inner.words[0] for inner in run.wrapped]
    is_script = names[:1] == ["run"] or not run.operands or names[0] in ("test", "start")
    return next((name for name in names[:2] if name != "run"), None) if is_script else None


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
