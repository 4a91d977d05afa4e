"""Claude Code's tools, as guards see them."""

from __future__ import annotations

from ...guard.call import Edit, ToolCall
from ..payload import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def to_tool_call(tool: str, given: dict[str, Any], cwd: str, root: str | None) -> ToolCall | None:
    """None for a tool that no guard can concern."""
    path = text_at(given, "file_path") or text_at(given, "notebook_path")
    if tool == "Bash":
        return ToolCall(command=text_at(given, "command"), cwd=cwd, root=root)
    if tool == "Write":
        edits = [Edit(path, text_at(given, "content"), None)]
    elif tool == "NotebookEdit":
        edits = [Edit(path, text_at(given, "new_source"))]
    elif tool in ("Edit", "MultiEdit"):
        parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
        edits = [Edit(path, text_at(part, "new_string"), text_at(part, "old_string")) for part in parts]
    else:
        return None
    return ToolCall(edits=edits, cwd=cwd, root=root) if path else None
