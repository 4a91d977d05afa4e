"""Where Claude Code keeps instructions, and which of them each agent reads."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

CHANNEL = "claude-code"
_WITHOUT_INSTRUCTION_FILES = ("explore", "plan")
_PROJECT_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")


def config_folder(environ: Mapping[str, str], home: str) -> str:
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def project_instructions(folder: str) -> list[str]:
    """The files there that are loaded. AGENTS.md is only when there is no CLAUDE.md."""
    found = [path for name in _PROJECT_FILES if os.path.isfile(path := os.path.join(folder, name))]
    agents = os.path.join(folder, "AGENTS.md")
    return found or ([agents] if os.path.isfile(agents) else [])


def loads_at_start(path: str, agent: str | None, config: str, start_folders: list[str]) -> bool:
    """`agent` is None for the main agent. When in doubt this says no, and the rule is sent."""
    if agent and agent.lower() in _WITHOUT_INSTRUCTION_FILES:
        return False
    loaded = [os.path.join(config, "CLAUDE.md")]
    for folder in start_folders:
        loaded += project_instructions(folder)
    if agent:
        homes = [*(os.path.join(folder, ".claude") for folder in start_folders), config]
        definitions = (os.path.join(folder, "agents", f"{agent}.md") for folder in homes)
        loaded += [definition for definition in definitions if os.path.isfile(definition)][:1]
    return os.path.realpath(path) in map(os.path.realpath, loaded)
