"""Where a call does its work: in which repository and worktree, and on which branch.

Rules belong to that repository, and progress to that worktree.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Union

from ..project import Project, find_repository, is_inside
from .call import GuardError, ToolCall
from .globs import absolute, folder_holding, name_matches, names_below
from .shell.files import Access, files_read, files_written
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.programs import FOLDER_FLAGS
from .shell.scripts import AGENTS_WORKTREE, first_text
from .shell.walk import mentions, runs_before, trace
from .worktree import ask_git

Match = Union[Invocation, Access, ToolCall]  # A part of a call, or the whole.

_MOST_OPERANDS = 20
_WORKTREE = f".*?{AGENTS_WORKTREE}"
_MOVES = (
    "cd",
    "pushd",
    "git dir",
    *(f"{name} {flag}" for name, flags in FOLDER_FLAGS.items() for flag in flags),
)
_CREATING_FLAGS = ("-b", "-B", "-c", "-C", "--create", "--orphan")
_PUSH_SETTINGS = r"^(push\.default|remote\.(pushdefault|.*\.push)|branch\..*\.(merge|remote|pushremote))$"
_EVERY_BRANCH = "*"


class Place(NamedTuple):
    """`root` is the worktree, where globs start. Outside every project it is only a folder."""

    root: str
    project: Project | None


class Places:
    """Finds the places of one session's calls. `project` is the session's own."""

    def __init__(self, home: str, project: Project | None) -> None:
        self._home = home
        self._repositories: dict[str, Place | None] = {}
        self._places: dict[str, Place] = {}
        self.move_to(project)

    def move_to(self, project: Project | None) -> None:
        self.own = (self._repository(project.checkout) or _place(project)) if project else None

    def touched(self, call: ToolCall, *, by_writes: bool = True) -> list[Place]:
        """Returns every place that the call could concern, the innermost first.

        To learn where a command writes takes the parser, which a guard on a command can often do without.
        """
        parts: list[Match] = [call, *(Access(absolute(path, call.cwd)) for path in call.reads)]
        with suppress(GuardError):  # Each guard that needs the command line reports this.
            parts += call.once(files_written) if by_writes or call.edits else []
            parts += call.once(trace).invocations if mentions(call, _MOVES) else []
        found = [place for part in parts for place in self.of(part, call)]
        found += [self.own] if self.own else []
        return sorted(dict.fromkeys(found), key=lambda place: -len(place.root))

    def of(self, part: Match, call: ToolCall) -> list[Place]:
        """Returns the places whose rules hold for this part: its own, and the session's around that."""
        folder = _folder_of(part, call)
        if isinstance(part, Invocation) and UNKNOWN in folder:  # `mktemp` makes its folders in /tmp.
            folder = "/tmp" if folder.startswith(f"/tmp/{UNKNOWN}") else absolute(call.cwd, "")
        if place := self._repository(folder, is_past=call.is_past):
            return [place, self.own] if self.own and self._is_nested(place) else [place]
        # Work in a scratch folder is done for the session's project, but git's there cannot be.
        is_git = isinstance(part, Invocation) and part.program == "git"
        stays_apart = call.is_past or (is_git and "worktree" not in str(call.command))
        if self.own and (is_inside(os.path.realpath(folder), self.own.root) or not stays_apart):
            return [self.own]
        base = absolute(call.root or call.cwd, "")
        return [Place(base if is_inside(folder, base) else folder, None)]

    def of_run(self, run: Invocation, call: ToolCall) -> list[Place]:
        """A run also counts for a worktree that it names, as in `pytest api/tests`."""
        found = self.of(run, call)
        for word in run.words[1:_MOST_OPERANDS]:
            path = resolve(word.rpartition("=")[2], run.folder)
            if os.path.exists(path) and (place := self._repository(path)) and place not in found:
                found.append(place)
        return found

    def stays_in(self, call: ToolCall, is_ours: Callable[[Project | None], bool]) -> bool:
        """Tells whether all that the call runs, names, reads and writes lies in such projects, for sure."""
        try:
            runs = call.once(trace).invocations if call.command else []
            files = [*call.once(files_written), *call.once(files_read)]
        except GuardError:
            return False
        runs = [run for run in runs if run.program not in ("cd", "pushd", "popd")]
        parts: list[Match] = [*runs, *(Access(f"{file.path}/") for file in files)]
        parts += [Access(f"{place.root}/") for run in runs for place in self.of_run(run, call)]
        return all(any(is_ours(place.project) for place in self.of(part, call)) for part in parts or [call])

    def _is_nested(self, place: Place) -> bool:
        own = self.own
        is_other = own and own.project and place.project and own.project.path != place.project.path
        return bool(own and is_other and is_inside(place.root, own.root))

    def _repository(self, folder: str, *, is_past: bool = False) -> Place | None:
        if folder not in self._repositories:
            project = find_repository(folder, self._home) if folder.isprintable() else None
            # An agent's worktree is usually removed by the time that its session is replayed.
            if project and is_past and (worktree := re.match(_WORKTREE, folder)):
                project = Project(project.path, worktree[0], project.git_folder)
            place = self._places.setdefault(project.checkout, _place(project)) if project else None
            self._repositories[folder] = place
        return self._repositories[folder]


def _place(project: Project) -> Place:
    return Place(absolute(project.checkout, ""), project)


def _folder_of(part: Match, call: ToolCall) -> str:
    if isinstance(part, Access):
        return os.path.dirname(part.path)
    return part.folder if isinstance(part, Invocation) and part.folder != UNKNOWN else absolute(call.cwd, "")


def touches_branch(glob: str, match: Match, call: ToolCall) -> bool:
    """Tells whether a push would update such a branch, or any other part of the call works on one."""
    current = branch_of(match, call)
    if not isinstance(match, Invocation) or match.command != "git push":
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
    checkout = folder_holding(_folder_of(push, call), ".git")
    printed = "" if call.is_past else ask_git(checkout, "config", "--get-regexp", _PUSH_SETTINGS) or ""
    settings = [line.partition(" ")[::2] for line in printed.splitlines()]
    settings += [override.partition("=")[::2] for override in push.global_flags.get("-c", ())]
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


def _branch_in(refspec: str, current: str) -> str:
    target = refspec.rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
    # What is worked out as the command runs is nearly always the current branch's name.
    if target in ("HEAD", "@", UNKNOWN):
        return current
    return _EVERY_BRANCH if refspec == ":" else target


def branch_of(match: Match, call: ToolCall) -> str:
    """Counts the switches, and the new worktrees, that come before this part of the command line."""
    folder = _folder_of(match, call)
    checkout = folder_holding(folder, ".git")
    branch = _recorded_branch(folder, call) if call.is_past else _checked_out(checkout)
    previous = None
    made: list[str] = []
    for run in runs_before(call, match.position):
        if run.command == "git worktree" and run.operands[1:2] == ["add"] and run.operands[2:]:
            made.append(absolute(run.operands[2], _folder_of(run, call)))
            if names_below(made[-1], folder) is not None:
                checkout = made[-1]
                branch = _worktree_branch(run)
        elif name := _switches_to(run):
            place = _folder_of(run, call)
            switched = next((new for new in made if names_below(new, place) is not None), None)
            if (switched or folder_holding(place, ".git")) == checkout:
                if name in ("-", "@{-1}"):
                    name = _previous_branch(checkout, call) if previous is None else previous
                previous = branch
                branch = name
    return branch


def branch_after(command: str, cwd: str, branch: str) -> str:
    """Follows a past command line that began on this branch. Returns "" if that cannot be done."""
    if "checkout" not in command and "switch" not in command:
        return branch
    call = ToolCall(command, cwd=cwd)
    call.is_past = True
    call.past_branch = branch
    try:
        return branch_of(Access(f"{absolute(cwd, '')}/", position=len(call.once(trace).invocations)), call)
    except GuardError:
        return ""


def _previous_branch(checkout: str, call: ToolCall) -> str:
    name = None if call.is_past else ask_git(checkout, "rev-parse", "--symbolic-full-name", "@{-1}")
    return (name or "").strip().removeprefix("refs/heads/")


def _recorded_branch(folder: str, call: ToolCall) -> str:
    """Claude Code goes on recording the main checkout's branch after the agent has entered a worktree."""
    is_own = folder_holding(folder, ".git") == folder_holding(absolute(call.cwd, ""), ".git")
    return call.past_branch if is_own and not re.match(_WORKTREE, folder) else ""


def _created_by(run: Invocation) -> str:
    return next((name for flag in _CREATING_FLAGS for name in run.flags.get(flag, ())), "")


def _worktree_branch(run: Invocation) -> str:
    if run.has_any("--detach", "-d"):
        return ""
    return _created_by(run) or "".join(run.operands[3:4]) or posixpath.basename(run.operands[2].rstrip("/"))


def visited_by(run: Invocation) -> str:
    """Returns the branch that it switches to, unless it creates that."""
    return "" if _created_by(run) else _switches_to(run)


def _switches_to(run: Invocation) -> str:
    if [run.program, *run.operands[:2]] == ["gh", "pr", "checkout"]:
        return "(that of a pull request)"
    if run.command not in ("git checkout", "git switch"):
        return ""
    if _created_by(run) or len(run.operands) != 2 or "--" in run.words:
        return _created_by(run)
    name = run.operands[1]
    is_path = name == "." or (run.command == "git checkout" and os.path.isfile(f"{run.folder}/{name}"))
    return "" if is_path else name


def _checked_out(checkout: str) -> str:
    # In a worktree or a submodule, `.git` is a file that names the real folder.
    git_folder = first_text(checkout, [".git"]).partition("gitdir: ")[2].strip() or ".git"
    head = first_text(checkout, [f"{git_folder}/HEAD"]).strip() if checkout else ""
    if head == "ref: refs/heads/.invalid":  # The refs are in a reftable, which only git reads.
        head = f"ref: {ask_git(checkout, 'symbolic-ref', '--quiet', 'HEAD')}"
    return head.partition("ref: refs/heads/")[2].strip()
