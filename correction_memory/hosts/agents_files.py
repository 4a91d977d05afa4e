"""Where Apply writes in a host that has one instruction file for the user, one for a project, and skills."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..context import Context
from ..project import folders_up_from, is_inside
from ..review.applying import Candidate, TargetError, named_file, pick, project_folder, required
from ..store.records import Record


def folders_down_to_cwd(context: Context) -> list[str]:
    top = context.project.checkout if context.project else context.cwd
    return [folder for folder in folders_up_from(context.cwd)[::-1] if is_inside(folder, top)]


class AgentsFiles(NamedTuple):
    context: Context
    title: str
    own_file: str
    file_of_project: Callable[[str], str]
    skill_folders: Sequence[str] = (".agents",)  # In a project, each of these may have a `skills` folder.

    def file_for(self, record: Record, named: str | None = None) -> str:
        folder = project_folder(record, self.context.project)
        if record["target"] == "skill":
            return pick(record, named, self._skills(folder))
        if named:
            return named_file(named, [*filter(None, [folder]), os.path.dirname(self.own_file)])
        if record["target"] == "agent":
            raise TargetError(
                f"{self.title} has no instruction file for one agent; approve it, and it is delivered."
            )
        if record["target"] == "preference":
            return self.own_file
        return self.file_of_project(required(folder, record))

    def instruction_files(self, record: Record) -> Sequence[str]:
        folder = project_folder(record, self.context.project)
        return [self.own_file, self.file_of_project(folder)] if folder else [self.own_file]

    def _skills(self, folder: str | None) -> list[Candidate]:
        homes = [Path(folder, name) for name in self.skill_folders] if folder else []
        homes += [Path(self.context.home, ".agents"), Path(self.own_file).parent]
        paths = (path for home in homes for path in sorted(home.glob("skills/*/SKILL.md")))
        return [Candidate(str(path), (path.parent.name,)) for path in paths]
