"""Where Claude Code keeps instructions."""

from __future__ import annotations

import os
from collections.abc import Mapping

CHANNEL = "claude-code"
_PROJECT_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")


def config_folder(environ: Mapping[str, str], home: str) -> str:
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def project_instructions(folder: str) -> list[str]:
    """The files there that are loaded. AGENTS.md is only when there is no CLAUDE.md."""
    agents = os.path.join(folder, "AGENTS.md")
    return claude_files(folder) or ([agents] if os.path.isfile(agents) else [])


def claude_files(folder: str) -> list[str]:
    return [path for name in _PROJECT_FILES if os.path.isfile(path := os.path.join(folder, name))]
