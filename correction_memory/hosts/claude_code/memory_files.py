"""The instruction files that Claude Code loads in a folder."""

from __future__ import annotations

import os
from pathlib import Path

from ...project import is_inside
from .folders import project_instructions


def memory_files(config: str, cwd: str, checkout: str | None) -> dict[str, bool]:
    """By path, whether it is loaded in every project. The widest come first."""
    own = [os.path.join(config, "CLAUDE.md"), *_rule_files(config)]
    folders = [str(folder) for folder in reversed([Path(cwd), *Path(cwd).parents])]
    inside = [folder for folder in folders if is_inside(folder, checkout or cwd)]
    found = (path for folder in folders for path in project_instructions(folder))
    here = [path for path in found if path not in own and not path.endswith("AGENTS.md")]
    # One CLAUDE.md on the way up hides every AGENTS.md.
    here = here or [path for folder in inside for path in project_instructions(folder)]
    here += [path for folder in inside for path in _rule_files(os.path.join(folder, ".claude"))]
    return {path: path in own for path in (*own, *here) if os.path.isfile(path)}


def _rule_files(home: str) -> list[str]:
    return sorted(map(str, Path(home).glob("rules/**/*.md")))
