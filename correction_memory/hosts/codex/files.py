"""The instruction files that Codex loads, and those that Apply writes to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...context import Context
from ...project import Project, is_inside
from ...review.applying import Candidate, TargetError, named_file, pick, project_folder, required
from ...store.records import Record
from ...workspace import folders_up_from
from . import CHANNEL, config_folder


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL


def targets(context: Context) -> CodexTargets:
    return CodexTargets(config_folder(context.environ, context.home), context.home, context.project)


def instructions(context: Context) -> dict[str, bool]:
    if not is_in_use(context):
        return {}
    config = config_folder(context.environ, context.home)
    top = context.project.checkout if context.project else context.cwd
    inside = [folder for folder in folders_up_from(context.cwd)[::-1] if is_inside(folder, top)]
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
