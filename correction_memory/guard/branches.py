"""A guard's `branch`: which branch a push would update, and which one is checked out."""

from __future__ import annotations

import os

from . import globs
from .call import Edit, ToolCall
from .kinds import Match
from .screen import name_matches
from .shell.invocation import UNKNOWN, Invocation
from .shell.walk import trace


def touches_branch(glob: str, match: Match, call: ToolCall) -> bool:
    if isinstance(match, ToolCall):
        return name_matches(_checked_out(call.cwd, call), glob)
    if isinstance(match, Edit):
        folder = os.path.dirname(globs.absolute(match.path, call.cwd))
        return name_matches(_branch_at(match.position, folder, call), glob)
    current = _branch_at(match.position, _folder_of(match), call)
    if match.command != "git push":
        return name_matches(current, glob)
    if match.has_any("--all", "--mirror", "--branches"):
        return True
    refspecs = match.operands[2:] or ([] if match.has_any("--tags") else ["HEAD"])
    targets = [_target(refspec, current) for refspec in refspecs]
    return any(name_matches(target, glob) or name_matches(glob, target) for target in targets)


def _target(refspec: str, current: str) -> str:

    target = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
    # What is worked out as the command runs is nearly always the current branch's name.
    return current if target in ("HEAD", "@", UNKNOWN) else target or "*"


def _branch_at(position: int, folder: str, call: ToolCall) -> str:
    """Counting the switches that come before `position` in the command line."""
    branch, previous = _checked_out(folder, call), ""
    if call.command:
        for run in call.once(trace).invocations[:position]:
            if (name := _switches_to(run)) and _head_file(_folder_of(run)) == _head_file(folder):
                branch, previous = previous if name == "-" else name, branch
    return branch


def _switches_to(run: Invocation) -> str:
    if run.command not in ("git checkout", "git switch"):
        return ""
    created = [name for flag in ("-b", "-B", "-c", "-C", "--create") for name in run.flags.get(flag, ())]
    if created or len(run.operands) != 2 or "--" in run.words:
        return "".join(created[:1])
    name = run.operands[1]
    is_path = name == "." or (run.command == "git checkout" and os.path.isfile(f"{run.cwd}/{name}"))
    return "" if is_path else name


def _folder_of(run: Invocation) -> str:
    return globs.absolute("/".join(run.global_flags.get("-C", ["."])), run.cwd)


def _checked_out(folder: str, call: ToolCall) -> str:
    if call.is_past:
        return call.past_branch
    return _first_line(_head_file(folder)).partition("ref: refs/heads/")[2]


def _head_file(folder: str) -> str:
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    # In a worktree or a submodule, `.git` is a file that names the real folder.
    return os.path.join(folder, _first_line(git).partition("gitdir: ")[2] or git, "HEAD")


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
