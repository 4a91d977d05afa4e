"""The files that Apply writes to in Claude Code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...project import Project
from ...review.applying import Candidate, name_for_paths, named_file, pick, project_folder, required
from ...store import blocks
from ...store.records import Record
from .folders import project_instructions


class ClaudeTargets:
    def __init__(self, config: str, project: Project | None) -> None:
        self._config = Path(config)
        self._project = project

    def file_for(self, record: Record, named: str | None = None) -> str:
        folder = project_folder(record, self._project)
        if record["target"] in ("memory", "preference"):
            if named:
                return named_file(named, [*filter(None, [folder]), str(self._config)])
            is_own = record["target"] == "preference"
            usual = str(self._config / "CLAUDE.md") if is_own else _lessons_file(required(folder, record))
            if record["paths"]:
                return str(self._homes(None if is_own else folder)[0] / "rules" / name_for_paths(record))
            return usual
        find = _agents if record["target"] == "agent" else _skills
        return pick(record, named, [found for home in self._homes(folder) for found in find(home)])

    def instruction_files(self, record: Record) -> Sequence[str]:
        folder = project_folder(record, self._project)
        paths = [str(self._config / "CLAUDE.md"), *(project_instructions(folder) if folder else [])]
        for home in self._homes(folder):
            paths += map(str, sorted(home.glob("rules/**/*.md")))
            paths += (
                [c.path for c in _agents(home) if c.is_called(record["agent"])] if record["agent"] else []
            )
        return paths

    def _homes(self, folder: str | None) -> list[Path]:
        return list(dict.fromkeys([*([Path(folder, ".claude")] if folder else []), self._config]))


def _lessons_file(folder: str) -> str:
    shared = [path for path in project_instructions(folder) if not path.endswith(".local.md")]
    return shared[0] if shared else os.path.join(folder, "CLAUDE.md")


def _agents(home: Path) -> Iterator[Candidate]:
    for path in sorted(home.glob("agents/**/*.md")):
        yield _candidate(path, path.stem)


def _skills(home: Path) -> Iterator[Candidate]:
    for path in sorted(home.glob("skills/*/SKILL.md")):
        yield _candidate(path, path.parent.name)
    for path in sorted(home.glob("commands/**/*.md")):
        yield _candidate(path, path.stem)


def _candidate(path: Path, name: str) -> Candidate:
    front_matter = re.match(r"---\s*\n(.*?)\n---", blocks.read_text(str(path)), re.DOTALL)
    declared = front_matter and re.search(r"^name:\s*[\"']?([^\s\"']+)", front_matter[1], re.MULTILINE)
    return Candidate(str(path), (name, declared[1]) if declared else (name,))
