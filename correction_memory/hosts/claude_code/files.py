"""The instruction files that Claude Code loads, and those that Apply writes to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...context import Context
from ...project import Project, folders_up_from, is_inside
from ...review.applying import Candidate, name_for_paths, named_file, pick, project_folder, required
from ...store import blocks
from ...store.records import Record
from . import CHANNEL, config_folder, project_instructions


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL


def targets(context: Context) -> ClaudeTargets:
    return ClaudeTargets(config_folder(context.environ, context.home), context.project)


def instructions(context: Context) -> dict[str, bool]:
    config = config_folder(context.environ, context.home)
    top = context.project.checkout if context.project else context.cwd
    own = [os.path.join(config, "CLAUDE.md"), *_rule_files(config)]
    folders = folders_up_from(context.cwd)[::-1]
    inside = [folder for folder in folders if is_inside(folder, top)]
    found = (path for folder in folders for path in project_instructions(folder))
    here = [path for path in found if path not in own and not path.endswith("AGENTS.md")]
    # One CLAUDE.md on the way up hides every AGENTS.md.
    here = here or [path for folder in inside for path in project_instructions(folder)]
    here += [path for folder in inside for path in _rule_files(os.path.join(folder, ".claude"))]
    return {path: path in own for path in (*own, *here) if os.path.isfile(path)}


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
            paths += _rule_files(str(home))
            if record["agent"]:
                paths += [agent.path for agent in _agents(home) if agent.is_called(record["agent"])]
        return paths

    def _homes(self, folder: str | None) -> list[Path]:
        return list(dict.fromkeys([*([Path(folder, ".claude")] if folder else []), self._config]))


def _rule_files(home: str) -> list[str]:
    return sorted(map(str, Path(home).glob("rules/**/*.md")))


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
