"""OpenClaw's tools and their results, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

import os

from ...guard.call import CallResult, ToolCall
from ..payload import Json, object_at, text_at
from ..tools import SYSTEM_SHELL, read_call

# A transcript keeps no dialog, but it does keep our remark on the result.
WAS_ASKED = "A guard asked the user about this call."

_KINDS = {
    "exec": SYSTEM_SHELL,
    "process": SYSTEM_SHELL,
    "apply_patch": "Patch",
    "sessions_spawn": "Agent",
    "web_search": "WebSearch",
    "web_fetch": "WebFetch",
}


def to_tool_call(tool: str, params: Json, cwd: str) -> ToolCall:
    kind = f"mcp__{tool}" if "__" in tool else _KINDS.get(tool, tool.title())
    call = read_call(tool, kind, params, cwd)
    call.root = cwd
    if kind == SYSTEM_SHELL and (folder := text_at(params, "workdir")):
        call.cwd = os.path.join(cwd, os.path.expanduser(folder))
    if tool == "process":
        call.command = _typed(params)
    return call


def results_of(tool: str, call_id: str, result: Json, is_error: object) -> list[tuple[str, CallResult]]:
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


def _typed(params: Json) -> str | None:
    """Returns the text that a `process` call sends to a running shell."""
    keys = params.get("keys")
    pressed = ["\n" if key == "Enter" else str(key) for key in keys] if isinstance(keys, list) else []
    return text_at(params, "data", "text", "literal") or "".join(pressed) or None
