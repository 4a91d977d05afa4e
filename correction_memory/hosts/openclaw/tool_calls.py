"""OpenClaw's tools, as guards see them."""

from __future__ import annotations

import os

from ...guard.call import Edit, ToolCall
from ..payload import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def to_tool_call(tool: str, params: dict[str, Any], cwd: str, root: str | None) -> ToolCall | None:
    """None for a tool that no guard can concern.

    That includes the `tool_call` wrapper: the host asks again about the tool inside it.
    """
    if tool == "exec":
        folder = os.path.expanduser(text_at(params, "workdir"))
        return ToolCall(
            text_at(params, "command"), cwd=os.path.join(cwd, folder) if folder else cwd, root=root
        )
    path = text_at(params, "path", "file_path")
    if tool == "write":
        edits = [Edit(path, text_at(params, "content"), None)]
    elif tool == "edit":
        parts = params["edits"] if isinstance(params.get("edits"), list) else [params]
        edits = [
            Edit(path, text_at(p, "newText", "new_string"), text_at(p, "oldText", "old_string"))
            for p in parts
        ]
    elif tool == "apply_patch":
        edits = _patch_edits(text_at(params, "input"))
    else:
        return None
    edits = [edit for edit in edits if edit.path]
    return ToolCall(edits=edits, cwd=cwd, root=root) if edits else None


def _patch_edits(patch: str) -> list[Edit]:
    """One edit for each file that the patch names. A move writes both its ends."""
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        if line.startswith(_PATCH_HEADERS):
            files.append((line.partition(":")[2].strip(), [], []))
        elif files and line[:1] in ("+", "-", " "):
            _, new, old = files[-1]
            if line[0] != "-":
                new.append(line[1:])
            if line[0] != "+":
                old.append(line[1:])
    return [Edit(path, "\n".join(new), "\n".join(old)) for path, new, old in files]
