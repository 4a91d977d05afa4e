"""Where a call does its work. Rules belong to that repository, and progress to that worktree."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..project import Project, find_repository, is_inside
from .call import Edit, GuardError, ToolCall
from .edits import paths_of
from .globs import absolute
from .kinds import Match
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.walk import mentions, trace

_MOST_OPERANDS = 20
_WORKTREE = r".*?/(\.worktrees|\.claude/worktrees)/[^/]+"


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
        self.own = project and (self._repository(project.checkout) or _place(project))

    def touched(self, call: ToolCall, *, by_writes: bool = True) -> list[Place]:
        """Returns every place that the call could concern, the innermost first.

        To learn where a command writes takes the parser, which a guard on a command can often do without.
        """
        parts: list[Match] = [call, *call.edits, *map(Edit, call.reads)]
        try:
            if by_writes:
                parts += call.once(paths_of)
            if mentions(call, ["cd", "pushd", "git -C", "git dir", "env -C", "env chdir"]):
                parts += call.once(trace).invocations
        except GuardError:
            pass  # Each guard that needs the command line reports this.
        found = {place: None for part in parts for place in self.of(part, call)}
        if self.own:
            found[self.own] = None
        return sorted(found, key=lambda place: -len(place.root))

    def of(self, part: Match, call: ToolCall) -> list[Place]:
        """Returns the places whose rules hold for this part: its own, and the session's around that."""
        folder = _folder_of(part, call)
        if place := self._repository(folder, is_past=call.is_past):
            return [place, self.own] if self.own and self._is_nested(place) else [place]
        # Work in a scratch folder is done for the session's project, but git's there cannot be.
        is_git = (
            isinstance(part, Invocation) and part.program == "git" and "worktree" not in str(call.command)
        )
        if self.own and (is_inside(os.path.realpath(folder), self.own.root) or not (is_git or call.is_past)):
            return [self.own]
        base = absolute(call.root or call.cwd, "")
        return [Place(base if is_inside(folder, base) else folder, None)]

    def of_run(self, run: Invocation, call: ToolCall) -> list[Place]:
        """A run also counts for a worktree that it names, as in `pytest api/tests` or `make -C api`."""
        found = self.of(run, call)
        for word in run.words[1:_MOST_OPERANDS]:
            path = resolve(word.rpartition("=")[2], run.cwd)
            if os.path.exists(path) and (place := self._repository(path)) and place not in found:
                found.append(place)
        return found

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
    if isinstance(part, Edit):
        return os.path.dirname(absolute(part.path, call.cwd))
    folder = part.folder if isinstance(part, Invocation) else UNKNOWN
    if folder.startswith(f"/tmp/{UNKNOWN}"):  # As `mktemp` makes it.
        return "/tmp"
    return absolute(call.cwd, "") if UNKNOWN in folder else folder
