"""The instruction files that Codex loads, and those that Apply writes to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...project import Project, is_inside
from ...review.applying import Candidate, TargetError, named_file, pick, project_folder, required
from ...store.records import Record


def loaded_files(config: str, cwd: str, project: Project | None) -> dict[str, bool]:
    """By path, whether it is loaded in every project. The widest come first."""
    folders = [str(folder) for folder in reversed([Path(cwd), *Path(cwd).parents])]
    inside = [folder for folder in folders if is_inside(folder, project.checkout if project else cwd)]
    found = {_agents_file(folder): folder == config for folder in (config, *inside)}
    return {path: is_own for path, is_own in found.items() if os.path.isfile(path)}


class CodexTargets:
    def __init__(self, config: str, home: str, project: Project | None) -> None:
        self._config = config
        self._home = home
        self._project = project

    def file_for(self, record: Record, named: str | None = None) -> str:
        folder = project_folder(record, self._project)
        if record["target"] == "skill":
            return pick(record, named, self._skills(folder))
        if named:
            return named_file(named, [*filter(None, [folder]), self._config])
        if record["target"] == "agent":
            raise TargetError("Codex has no instruction file for one agent; approve it, and it is delivered.")
        return _agents_file(self._config if record["target"] == "preference" else required(folder, record))

    def instruction_files(self, record: Record) -> Sequence[str]:
        return list(map(_agents_file, filter(None, [self._config, project_folder(record, self._project)])))

    def _skills(self, folder: str | None) -> list[Candidate]:
        homes = [*(Path(top, ".agents") for top in (folder, self._home) if top), Path(self._config)]
        paths = (path for home in homes for path in sorted(home.glob("skills/*/SKILL.md")))
        return [Candidate(str(path), (path.parent.name,)) for path in paths]


def _agents_file(folder: str) -> str:
    """An override hides the AGENTS.md beside it."""
    override = os.path.join(folder, "AGENTS.override.md")
    return override if os.path.isfile(override) else os.path.join(folder, "AGENTS.md")
