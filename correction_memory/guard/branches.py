"""A guard's `branch`: which branches a push would update, and which one is checked out."""

from __future__ import annotations

import os
import posixpath

from ..project import git
from .call import Edit, ToolCall
from .edits import path_of
from .globs import absolute, name_matches, names_below
from .shell.invocation import UNKNOWN, Invocation
from .shell.walk import trace

_CREATING_FLAGS = ("-b", "-B", "-c", "-C", "--create", "--orphan")
_EVERY_BRANCH = "*"


def touches_branch(glob: str, match: Invocation | Edit | ToolCall, call: ToolCall) -> bool:
    if isinstance(match, ToolCall):
        return name_matches(call.once(_checked_out, call.cwd), glob)
    if isinstance(match, Edit):
        return name_matches(_branch_at(match.position, posixpath.dirname(path_of(match, call)), call), glob)
    current = _branch_at(match.position, _folder_of(match, call), call)
    if match.command != "git push":
        return name_matches(current, glob)
    # A refspec can itself be a glob.
    return any(name_matches(each, glob) or name_matches(glob, each) for each in _pushed(match, current, call))


def _pushed(push: Invocation, current: str, call: ToolCall) -> list[str]:
    if push.has_any("--all", "--mirror", "--branches"):
        return [_EVERY_BRANCH]
    refspecs = push.operands[2:]
    if not refspecs and push.has_any("--tags"):
        return []
    if not all(":" in refspec for refspec in refspecs or [""]) and not push.has_any("--delete"):
        refspecs = _as_configured(push, current, call)
    return [_branch_in(refspec, current) for refspec in refspecs]


def _as_configured(push: Invocation, current: str, call: ToolCall) -> list[str]:
    """Returns the push's refspecs, with what it leaves out filled in from git's settings."""
    settings = [] if call.is_past else [*call.once(_push_settings, _folder_of(push, call))]
    for override in push.global_flags.get("-c", ()):
        name, _, value = override.partition("=")
        settings.append((name, value))
    latest = dict(settings)
    remote = "".join(push.operands[1:2])
    for name in (f"branch.{current}.pushremote", "remote.pushdefault", f"branch.{current}.remote"):
        remote = remote or latest.get(name, "")
    configured = [value for name, value in settings if name == f"remote.{remote or 'origin'}.push"]
    mode = latest.get("push.default")
    if not push.operands[2:] and (configured or mode == "matching"):
        return configured or [_EVERY_BRANCH]
    targets = {_branch_in(each.partition(":")[0], current): each for each in configured}
    refspecs = []
    for refspec in push.operands[2:] or [current]:
        upstream = latest.get(f"branch.{refspec}.merge") if mode in ("upstream", "tracking") else None
        refspecs.append(targets.get(refspec) or upstream or refspec)
    return refspecs


def _push_settings(_call: ToolCall, folder: str) -> list[tuple[str, str]]:
    names = r"^(push\.default|remote\.pushdefault|remote\..*\.push|branch\..*\.(merge|remote|pushremote))$"
    printed = git(folder, "config", "--get-regexp", names, seconds=2) or b""
    lines = (line.partition(" ") for line in os.fsdecode(printed).splitlines())
    return [(name, value) for name, _, value in lines]


def _branch_in(refspec: str, current: str) -> str:
    target = refspec.rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
    # What is worked out as the command runs is nearly always the current branch's name.
    if target in ("HEAD", "@", UNKNOWN):
        return current
    return _EVERY_BRANCH if refspec == ":" else target


def _branch_at(position: int, folder: str, call: ToolCall) -> str:
    """Counts the switches, and the new worktrees, that come before `position` in the command line."""
    branch = call.once(_checked_out, folder)
    checkout = _checkout_around(folder)
    previous = ""
    earlier = call.once(trace).invocations[:position] if call.command else []
    made: list[str] = []
    for run in earlier:
        if run.command == "git worktree" and run.operands[1:2] == ["add"] and run.operands[2:]:
            made.append(absolute(run.operands[2], _folder_of(run, call)))
            if names_below(made[-1], folder) is not None:
                checkout = made[-1]
                branch = _worktree_branch(run)
        elif name := _switches_to(run):
            place = _folder_of(run, call)
            switched = next((new for new in made if names_below(new, place) is not None), None)
            if (switched or _checkout_around(place)) == checkout:
                target = previous if name == "-" else name
                previous = branch
                branch = target
    return branch


def _created_by(run: Invocation) -> str:
    return next((name for flag in _CREATING_FLAGS for name in run.flags.get(flag, ())), "")


def _worktree_branch(run: Invocation) -> str:
    if run.has_any("--detach", "-d"):
        return ""
    return _created_by(run) or "".join(run.operands[3:4]) or posixpath.basename(run.operands[2].rstrip("/"))


def _switches_to(run: Invocation) -> str:
    if run.command not in ("git checkout", "git switch"):
        return ""
    if _created_by(run) or len(run.operands) != 2 or "--" in run.words:
        return _created_by(run)
    name = run.operands[1]
    is_path = name == "." or (run.command == "git checkout" and os.path.isfile(f"{run.folder}/{name}"))
    return "" if is_path else name


def _folder_of(run: Invocation, call: ToolCall) -> str:
    return absolute(".", call.cwd) if run.folder == UNKNOWN else run.folder


def _checked_out(call: ToolCall, folder: str) -> str:
    if call.is_past:
        return call.past_branch
    if not (checkout := _checkout_around(folder)):
        return ""
    # In a worktree or a submodule, `.git` is a file that names the real folder.
    marker = os.path.join(checkout, ".git")
    head = _first_line(os.path.join(checkout, _first_line(marker).partition("gitdir: ")[2] or marker, "HEAD"))
    if head == "ref: refs/heads/.invalid":  # The refs are in a reftable, which only git reads.
        head = "ref: " + os.fsdecode(git(checkout, "symbolic-ref", "--quiet", "HEAD", seconds=2) or b"")
    return head.partition("ref: refs/heads/")[2].strip()


def _checkout_around(folder: str) -> str:
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return ""
        folder = parent
    return folder


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
