"""Reads any host's tool call as guards see it. Hosts differ more in their tools' names than in arguments."""

from __future__ import annotations

import os
import re

from ..guard.call import Edit, ToolCall, command_in, patch_edits
from .payload import Json, objects_at, text_at, texts_at

# Other hosts have one shell tool, which is PowerShell on Windows.
SYSTEM_SHELL = "PowerShell" if os.name == "nt" else "Bash"
SPAWNING = ("Agent", "Task")
SHELLS = ("Bash", "PowerShell", "Monitor")

_EDITING = ("Write", "Edit", "MultiEdit", "NotebookEdit", "Delete")
_READING_BY_MCP = r"mcp__.+__(?:[a-z]+[_-])?(?:read|view|get_file_(?:content|text))"
_OTHER_NAMES = {"Agent": SPAWNING, "Task": SPAWNING, "Patch": ("Edit", "Write"), "PowerShell": ("Bash",)}
_PATHS = ("file_path", "filePath", "path", "notebook_path", "target_file")
_WHOLE_TEXTS = ("content", "contents", "file_text")
_NEW_TEXTS = ("new_string", "newString", "new_str", "newText", "new_source", "code")
_OLD_TEXTS = ("old_string", "oldString", "old_str", "oldText")


def read_call(tool: str, kind: str, given: object, cwd: str) -> ToolCall:
    """`kind` is Claude Code's name for such a tool, or `Patch`. A guard on that name holds in every host."""
    call = ToolCall(cwd=cwd, tool=tool, given=given)
    call.other_names = _OTHER_NAMES.get(kind, (kind,))
    if kind in SHELLS or kind.startswith("mcp__"):
        call.command = command_in(given)
        call.in_powershell = kind == "PowerShell"
    elif kind == "Patch":
        call.edits = patch_edits(given if isinstance(given, str) else text_at(given, "input", "command"))
    elif kind in _EDITING and isinstance(given, dict):
        call.edits = [edit for part in _parts(given) if (edit := _edit(kind, part)).path]
    if kind in ("Read", "Grep") or re.match(_READING_BY_MCP, kind):
        call.reads = texts_at(given, "paths") or list(filter(None, [text_at(given, *_PATHS)]))
    return call


def _parts(given: Json) -> list[Json]:
    """One call may make several edits, in one file or in many."""
    parts = objects_at(given, "edits") or objects_at(given, "replacements")
    return [{**given, **part} for part in parts] or [{"path": f} for f in texts_at(given, "files")] or [given]


def _edit(kind: str, part: Json) -> Edit:
    path = text_at(part, *_PATHS)
    if kind == "Write":
        return Edit(path, text_at(part, *_WHOLE_TEXTS), None)
    return Edit(path, text_at(part, *_NEW_TEXTS), text_at(part, *_OLD_TEXTS), removes=kind == "Delete")
