"""Every host. To add one, give it a folder with the parts that `Host` names, and a line here."""

from ..context import Host

# The first that fits is the default, and those with quick histories come first.
_HOSTS = (
    Host("claude", "Claude Code", "claude_code", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
    Host("codex", "Codex", "codex", "CODEX_SESSION_ID", "CODEX_SESSION_ID"),
    Host("copilot", "Copilot CLI", "copilot", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT_SESSION_ID"),
    Host("openclaw", "OpenClaw", "openclaw", "OPENCLAW_SHELL", has_projects=False, holds_turns=False),
)
HOSTS = {host.name: host for host in _HOSTS}
