"""OpenClaw's tools and their results, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

import os
from typing import Any

from ...guard.call import CallResult, Edit, ToolCall, command_in, patch_edits
from ..payload import object_at, text_at

# A guard that was made in Claude Code holds here too.
_ELSEWHERE = {
    "sessions_spawn": ("Agent", "Task"),
    "web_search": ("WebSearch",),
    "web_fetch": ("WebFetch",),
    "exec": ("Bash",),
    **{name: (name.title(),) for name in ("read", "write", "edit")},
}


def to_tool_call(tool: str, params: dict[str, Any], cwd: str) -> ToolCall:
    call = ToolCall(None, _edits(tool, params), cwd, root=cwd, tool=tool, given=params)
    call.other_names = _ELSEWHERE.get(tool, ())
    if tool in ("exec", "process"):
        folder = os.path.expanduser(text_at(params, "workdir"))
        call.cwd = os.path.join(cwd, folder) if folder else cwd
        call.command = text_at(params, "command") if tool == "exec" else _typed(params)
        call.in_powershell = os.name == "nt"
    elif tool == "read":
        call.reads = [text_at(params, "path", "file_path")]
    elif "__" in tool:
        call.other_names = [f"mcp__{tool}"]
        call.command = command_in(params)
    return call


def results_of(
    tool: str, call_id: str, result: dict[str, Any], is_error: object
) -> list[tuple[str, CallResult]]:
    """Returns the call's own result, and then that of a background command whose end it has fetched."""
    details = object_at(result, "details")
    text = text_at(result, "text")
    handle = text_at(details, "sessionId")
    status = details.get("status")
    code = details.get("exitCode")
    ended = CallResult("failed" if code else "succeeded", text) if isinstance(code, int) else None
    if tool == "process":  # What is typed into a running shell has no status of its own.
        typed = (call_id, CallResult("refused" if status == "blocked" else "ran"))
        return [typed, (handle, ended)] if ended else [typed]
    if ended:
        return [(call_id, ended)]
    if status in ("blocked", "running"):
        return [(call_id, CallResult("refused" if status == "blocked" else "running", text, handle))]
    if is_error or status not in (None, "completed", "ok"):
        return [(call_id, CallResult("unfinished", text))]
    return [(call_id, CallResult("ran" if tool == "exec" or "__" in tool else "succeeded", text))]


def _typed(params: dict[str, Any]) -> str | None:
    """Returns the text that a `process` call sends to a running shell."""
    keys = params.get("keys")
    pressed = ["\n" if key == "Enter" else str(key) for key in keys] if isinstance(keys, list) else []
    return text_at(params, "data", "text", "literal") or "".join(pressed) or None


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
