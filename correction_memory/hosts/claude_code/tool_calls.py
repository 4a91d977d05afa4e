"""Claude Code's tools, as guards see them."""

from __future__ import annotations

from ...guard.call import Edit, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def to_tool_call(tool: str, given: dict[str, Any], cwd: str, root: str | None) -> ToolCall | None:
    """None for a tool that no guard can concern."""
    path = _text(given, "file_path") or _text(given, "notebook_path")
    if tool == "Bash":
        return ToolCall(command=_text(given, "command"), cwd=cwd, root=root)
    if tool == "Write":
        edits = [Edit(path, _text(given, "content"), None)]
    elif tool == "NotebookEdit":
        edits = [Edit(path, _text(given, "new_source"))]
    elif tool in ("Edit", "MultiEdit"):
        parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
        edits = [Edit(path, _text(part, "new_string"), _text(part, "old_string")) for part in parts]
    else:
        return None
    return ToolCall(edits=edits, cwd=cwd, root=root) if path else None


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""
