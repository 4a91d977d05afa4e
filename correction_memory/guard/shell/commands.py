"""Does a command line run this program, with these subcommands and flags?"""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from functools import cache

from ..call import BrokenGuard, ToolCall
from .invocation import Invocation, assignments, read_invocation
from .programs import (
    OPTIONS_END_AT_SUBCOMMAND,
    SKIPS_TESTS,
    UNORDERED_OPERANDS,
    VALUED,
    WIDER_THAN_TEST,
    WRAPPERS,
)
from .scripts import RUNNERS
from .walk import mentions, trace


def runs_of(call: ToolCall, command: str, excepted: Sequence[str] = ()) -> list[Invocation]:
    """Returns the command's runs, less dry ones and those that are `excepted` or run through those."""
    if not mentions(call, _names_of(command)):
        return []
    pattern = parse_forbidden(command)
    exceptions = [parse_forbidden(each) for each in excepted]
    return [
        run
        for run in call.once(trace).by_program.get(pattern.program, ())
        if _has_arguments(pattern, run)
        and (pattern.is_dry or not any(each.is_dry for each in run.innermost_first()))
        and not any(_is_excepted(exception, run) for exception in exceptions)
    ]


@cache
def _names_of(command: str) -> frozenset[str]:
    """Returns the commands of which a line must mention one to run this. A script can hide any command."""
    pattern = parse_forbidden(command)
    return frozenset([" ".join([pattern.program, *pattern.operands[:1]]), *RUNNERS])


@cache
def covers(exception: str, command: str) -> bool:
    """Tells whether every run of `command` is also one of `exception`."""
    return _matches(parse_forbidden(exception), parse_forbidden(command))


def required_runs(call: ToolCall, commands: Sequence[str]) -> list[Invocation]:
    """Returns the runs of any of the commands, with or without the wrappers that they are written with."""
    runs = []
    for form in (form for command in commands for form in _forms_of(command)):
        found = call.once(runs_of, form)  # Many guards require the same command.
        runs += [run for run in found if _skips_tests(parse_forbidden(form)) or not _skips_tests(run)]
    return list(dict.fromkeys(runs))


def _skips_tests(run: Invocation) -> bool:
    arguments = SKIPS_TESTS.get(run.program)
    return bool(arguments and re.search(f" ({arguments})( |$)", " ".join(run.words)))


def things_named(command: str, run: Invocation) -> list[str]:
    """Returns the packages or files that this run of the command acts on."""
    own = parse_forbidden(command).operands + run.operands[: run.subcommand_count]
    return [operand for operand in run.operands if operand not in own]


@cache
def parse_forbidden(forbidden: str) -> Invocation:
    """Reads a guard's command as real ones are read, so that aliases work in both directions."""
    lexer = shlex.shlex(forbidden, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.whitespace += "\u00a0\u3000"  # Web pages and Chinese keyboards give these for a space.
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise BrokenGuard(f"cannot read the command {forbidden!r}: {str(error).lower()}") from None
    if not words or any(not word.strip("();<>|&") for word in words):
        raise BrokenGuard(
            f"{forbidden!r} is not a single command; give one program, its subcommands and flags"
        )
    start = next((at for at, word in enumerate(words) if not assignments([word])), 0)
    if words[start].startswith("-") or any(mark in words[start] for mark in "=*$`"):
        raise BrokenGuard(f"{forbidden!r} must start with the name of a program")
    pattern = read_invocation(words[start:])
    pattern.variables = assignments(words[:start])
    return pattern


@cache
def _forms_of(command: str) -> list[str]:
    """Returns a required command without its wrappers, and the wider tasks that take it in."""
    pattern = parse_forbidden(command)
    while pattern.command in WRAPPERS and pattern.wrapped:
        pattern = pattern.wrapped[0]
    bare = shlex.join(pattern.words)
    pattern = parse_forbidden(bare)
    tasks = WIDER_THAN_TEST.get(pattern.program, ()) if pattern.words[1:] == ["test"] else ()
    return [bare, *(f"{pattern.program} {task}" for task in tasks)]


def _is_excepted(exception: Invocation, run: Invocation) -> bool:
    """Tell whether the exception covers the run or a wrapper of it. There, any Python will do."""
    return _matches(exception, run) or any(
        (exception.program == outer.program or exception.command == outer.command)
        and _has_arguments(exception, outer)
        for outer in run.wrappers()
    )


def _matches(pattern: Invocation, actual: Invocation) -> bool:
    return pattern.program == actual.program and _has_arguments(pattern, actual)


def _has_arguments(pattern: Invocation, actual: Invocation) -> bool:
    names_it = (pattern.words[-1] == pattern.script == actual.script) or (
        _has_operands(pattern, actual)
        and all(any(_matches(want, inner) for inner in actual.wrapped) for want in pattern.wrapped)
    )
    return (
        names_it
        and _has_flags(pattern.flags, _flags_meant(pattern, actual))
        and pattern.variables.items() <= actual.variables.items()
        and _has_flags(pattern.global_flags, actual.global_flags)
        and (pattern.words[-1] != "--" or "--" in actual.words)
        and set(pattern.scripts) - {""} <= set(actual.scripts)
    )


def _flags_meant(pattern: Invocation, actual: Invocation) -> dict[str, list[str]]:
    if pattern.command == actual.command:
        return actual.flags
    # A guard that stops short of a subcommand means its flags wherever they stand, as in `git --no-verify`.
    # Not so the program's own options: the `-C` of `git grep -C 3` is another than that of `git -C`.
    own = VALUED[pattern.command] if pattern.command in OPTIONS_END_AT_SUBCOMMAND else frozenset()
    return {
        **actual.global_flags,
        **{name: values for name, values in actual.flags.items() if name not in own},
    }


def _has_operands(pattern: Invocation, actual: Invocation) -> bool:
    wanted = pattern.operands
    if pattern.command == actual.command and pattern.command in UNORDERED_OPERANDS:
        # Gradle's `:app:test` is the task `test` of one project.
        tasks = [word.rpartition(":")[2] for word in actual.operands if actual.program.startswith("gradle")]
        return set(wanted) <= {*actual.operands, *tasks}
    certain = [word for position, word in enumerate(actual.operands) if position not in actual.doubtful]
    return wanted in (actual.operands[: len(wanted)], certain[: len(wanted)])


def _has_flags(wanted: dict[str, list[str]], actual: dict[str, list[str]]) -> bool:
    return all(
        name in actual and (set(values) <= set(actual[name]) if values else actual[name] != ["false"])
        for name, values in wanted.items()
    )
