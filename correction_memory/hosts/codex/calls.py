"""Codex's tools and their results, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

import os
from typing import Any

from ...guard.call import CallResult, Outcome, ToolCall, command_in, patch_edits
from ..payload import text_at

SPAWN = "spawn_agent"

# A guard that was made in another host holds here too.
_ELSEWHERE = {SPAWN: ("Agent", "Task"), "apply_patch": ("Edit", "Write"), "web_search": ("WebSearch",)}
_OUTCOMES: dict[str, Outcome] = {
    "completed": "succeeded",
    "failed": "failed",
    "declined": "refused",
    "": "ran",
}


def to_tool_call(name: str, given: object, cwd: str) -> ToolCall:
    tool = name.removeprefix("collaboration")  # Hooks get the namespace and the name run together.
    call = ToolCall(None, (), cwd, tool=tool, given=given)
    call.other_names = _ELSEWHERE.get(tool, ())
    if tool in ("Bash", "write_stdin"):
        call.command = text_at(given, "command", "chars")
        call.in_powershell = os.name == "nt"
    elif tool == "apply_patch":
        call.edits = patch_edits(text_at(given, "command"))
    elif tool == "view_image":
        call.reads = [text_at(given, "path")]
    elif tool.startswith("mcp__"):
        call.command = command_in(given)
    return call


def result_of(item: dict[str, Any], output: str = "") -> CallResult:
    """`item` is the transcript's record of the call, since a hook is given the output without the status."""
    output = text_at(item, "aggregated_output") or output
    if isinstance(code := item.get("exit_code"), int):
        return CallResult("failed" if code else "succeeded", output)
    outcome = _OUTCOMES.get(text_at(item, "status"), "unfinished")
    # A shell behind MCP reports a command that failed as a call that worked.
    return CallResult(
        "ran" if outcome == "succeeded" and item.get("type") == "McpToolCall" else outcome, output
    )
