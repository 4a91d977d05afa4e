"""Copilot CLI's tools and their results, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

import re

from ...guard.call import CallResult, ToolCall
from ..payload import text_at
from ..tools import SYSTEM_SHELL, read_call

SPAWN = "Agent"
DIALOG = "AskUserQuestion"

# Hooks are given Claude Code's names, and transcripts have the host's own.
_HOOKS_NAMES = {
    "bash": "Bash",
    "powershell": "Bash",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "view": "Read",
    "grep": "Grep",
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "task": SPAWN,
    "ask_user": DIALOG,
}
_ENDED = r"<shellId: (\S+) completed with exit code (-?\d+)>\s*\Z"
_NOTIFIED = r"\(shellId: (\S+)\) has (?:completed successfully|exited with exit code (-?\d+))\.\n<"
_ANSWERED = ("User responded: ", "User selected: ")


def to_tool_call(name: str, given: object, cwd: str) -> ToolCall:
    tool = _HOOKS_NAMES.get(name, name)
    kind = SYSTEM_SHELL if tool == "Bash" else tool
    if tool == "Edit" and isinstance(given, str):
        kind = "Patch"
    elif "-" in tool:  # An MCP tool is named SERVER-TOOL.
        kind = f"mcp__{tool.replace('-', '__', 1)}"
    return read_call(tool, kind, given, cwd)


def result_of(call: ToolCall, text: str) -> CallResult:
    """Reads the result of a call that the host calls a success, as it does a command that failed."""
    if call.tool != "Bash":
        return CallResult("ran" if call.command else "succeeded", text)
    if ended := shell_ended(text):
        return ended[1]
    behind = re.search(r"<command [^<>]*shellId: ([^\s>]+)[^<>]*>\s*\Z", text)
    return CallResult("running", text, _handle(behind[1])) if behind else CallResult("ran", text)


def shell_ended(text: str) -> tuple[str, CallResult] | None:
    """Finds a command's end in its output or in a notification, with the handle of its shell."""
    found = re.search(_NOTIFIED if text.startswith("<system_notification>") else _ENDED, text)
    if not found:
        return None
    return _handle(found[1]), CallResult("failed" if int(found[2] or 0) else "succeeded", text)


def answer_in(call: ToolCall, text: str) -> tuple[str, str] | None:
    """Returns a dialog's question and the user's answer."""
    if call.tool != DIALOG or not text.startswith(_ANSWERED):
        return None
    return text_at(call.given, "message", "question"), text.partition(": ")[2]


def _handle(shell_id: str) -> str:
    return f"shell-{shell_id}"
