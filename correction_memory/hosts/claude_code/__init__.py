"""Claude Code, and where it keeps its files."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

CHANNEL = "claude-code"
_PROJECT_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")
_FIRST_WITH_AGENTS_MD = (2, 1, 277)
_PRINT_MODE = "sdk-cli"
_DRIVEN_BY_PROGRAMS = ("sdk-", "mcp", "claude-code-github-action")


def config_folder(environ: Mapping[str, str], home: str) -> str:
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def project_instructions(folder: str) -> list[str]:
    """Returns the folder's instruction files. AGENTS.md counts only when there is no CLAUDE.md."""
    agents = (os.path.join(folder, "AGENTS.md"), os.path.join(folder, ".claude", "AGENTS.md"))
    return claude_files(folder) or list(filter(os.path.isfile, agents))


def claude_files(folder: str) -> list[str]:
    return [path for name in _PROJECT_FILES if os.path.isfile(path := os.path.join(folder, name))]


def knows_agents_md(version: str) -> bool | None:
    """Tells whether this version can load an AGENTS.md. It is None for a text that is no version."""
    found = re.match(r"(?:claude-code_)?(\d{1,9})[.-](\d{1,9})[.-](\d{1,9})", version)
    return tuple(map(int, found.groups())) >= _FIRST_WITH_AGENTS_MD if found else None


def is_program(entrypoint: object) -> bool:
    """Tells whether a program drives the session. `claude -p` is the user's own."""
    return entrypoint != _PRINT_MODE and str(entrypoint).startswith(_DRIVEN_BY_PROGRAMS)
