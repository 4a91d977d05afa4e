"""OpenClaw's tools, as guards see them."""

from __future__ import annotations

import os
from typing import Any

from ...guard.call import Edit, Outcome, ToolCall, patch_edits
from ..payload import object_at, text_at

# So that a guard made in Claude Code holds here too.
_ELSEWHERE = {
    "sessions_spawn": ("Agent", "Task"),
    "web_search": ("WebSearch",),
    "web_fetch": ("WebFetch",),
    "exec": ("Bash",),
    **{name: (name.title(),) for name in ("read", "write", "edit")},
}


def to_tool_call(tool: str, params: dict[str, Any], cwd: str, root: str | None) -> ToolCall:
    call = ToolCall(None, _edits(tool, params), cwd, root, tool=tool, given=params)
    call.other_names = _ELSEWHERE.get(tool, [f"mcp__{tool}"] if "__" in tool else [])
    if tool == "exec":
        folder = os.path.expanduser(text_at(params, "workdir"))
        call.command, call.cwd = text_at(params, "command"), os.path.join(cwd, folder) if folder else cwd
        call.in_powershell = os.name == "nt"
    return call


def outcome_of(result: dict[str, Any], is_error: object) -> Outcome:
    details = object_at(result, "details")
    if isinstance(code := details.get("exitCode"), int):
        return "failed" if code else "succeeded"
    return "unfinished" if is_error or details.get("status") not in (None, "completed", "ok") else "ran"


def _edits(tool: str, params: dict[str, Any]) -> list[Edit]:
    if tool == "apply_patch":
        return patch_edits(text_at(params, "input"))
    if tool not in ("write", "edit") or not (path := text_at(params, "path", "file_path")):
        return []
    if tool == "write":
        return [Edit(path, text_at(params, "content"), None)]
    parts = params["edits"] if isinstance(params.get("edits"), list) else [params]
    return [
        Edit(path, text_at(p, "newText", "new_string"), text_at(p, "oldText", "old_string")) for p in parts
    ]
