"""Codex's tools, as guards see them."""

from __future__ import annotations

import os
from typing import Any

from ...guard.call import Outcome, ToolCall, patch_edits
from ..payload import text_at

SPAWN = "spawn_agent"
# So that a guard made in another host holds here too.
_ELSEWHERE = {SPAWN: ("Agent", "Task"), "apply_patch": ("Edit", "Write"), "web_search": ("WebSearch",)}


def to_tool_call(name: str, given: object, cwd: str, root: str | None) -> ToolCall:
    tool = name.removeprefix("collaboration")  # Hooks get the namespace and the name run together.
    call = ToolCall(None, (), cwd, root, tool=tool, given=given)
    call.other_names = _ELSEWHERE.get(tool, ())
    if tool == "Bash":
        call.command, call.in_powershell = text_at(given, "command"), os.name == "nt"
    elif tool == "apply_patch":
        call.edits = patch_edits(text_at(given, "command"))
    return call


def outcome_of(item: dict[str, Any]) -> Outcome:
    """`item` is the transcript's record of the call."""
    if isinstance(code := item.get("exit_code"), int):
        return "failed" if code else "succeeded"
    outcomes: dict[str, Outcome] = {"completed": "succeeded", "failed": "failed", "": "ran"}
    return outcomes.get(text_at(item, "status"), "unfinished")
