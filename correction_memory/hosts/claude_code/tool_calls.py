"""Claude Code's tools, as guards see them."""

from __future__ import annotations

from typing import Any

from ...guard.call import Edit, ToolCall
from ..payload import text_at

_SHELLS = ("Bash", "PowerShell")
_SPAWNING = ("Agent", "Task")


def to_tool_call(tool: str, given: dict[str, Any], cwd: str, root: str | None) -> ToolCall:
    command = text_at(given, "command") if tool in _SHELLS else None
    call = ToolCall(
        command, _edits(tool, given), cwd, root, tool=tool, given=given, in_powershell=tool == "PowerShell"
    )
    call.other_names = _SPAWNING if tool in _SPAWNING else ()
    return call


def _edits(tool: str, given: dict[str, Any]) -> list[Edit]:
    if not (path := text_at(given, "file_path", "notebook_path")):
        return []
    if tool == "Write":
        return [Edit(path, text_at(given, "content"), None)]
    if tool == "NotebookEdit":
        return [Edit(path, text_at(given, "new_source"))]
    parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
    edits = [Edit(path, text_at(part, "new_string"), text_at(part, "old_string")) for part in parts]
    return edits if tool in ("Edit", "MultiEdit") else []
