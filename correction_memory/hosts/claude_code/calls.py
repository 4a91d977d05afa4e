"""What a finished call tells the guards. PostToolBatch brings it, which saves a third hook on every call."""

from __future__ import annotations

from typing import Any

from ...guard.call import Edit, Outcome, ToolCall
from ...store.records import clipped
from ...text.display import shorten
from ..payload import text_at

_SHELLS = ("Bash", "PowerShell")
_SPAWNING = ("Agent", "Task")

_OPENINGS = ("The user doesn't want to proceed with this tool use", "Permission for this tool use was denied")
_LEAD_IN = "user said:\n"

# The hook is given a result as the model reads it, with no status. A refusal says so in its first line.
_NOT_RUN = (
    *("<tool_use_error>", "hook error: ", "doesn't want to", "interrupted by user", "running in background"),
    *("requires approval", "require approval", "needs approval", "manual approval", "explicit approval"),
    *("permission to use", "permission for this", "requested permissions", "was blocked.", "auto mode"),
)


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


def feedback_in(response: object) -> str:
    """Empty unless the whole tool result is the host's own notice of a refusal."""
    if isinstance(response, list) and len(response) == 1 and isinstance(response[0], dict):
        response = response[0].get("text")
    if not isinstance(response, str) or not response.startswith(_OPENINGS):
        return ""
    # The host may add advice of its own to the model.
    return response.partition(_LEAD_IN)[2].partition("\n\nNote: The user's next message")[0].strip()


def describe_refused(tool: object, given: object) -> str:

    detail = (given.get("command") or given.get("file_path")) if isinstance(given, dict) else None
    return f"Tried {tool}: {shorten(clipped(detail), 120)}" if isinstance(detail, str) else f"Tried {tool}"


def outcome_of(response: object, is_error: object = None) -> tuple[Outcome, str]:
    """Also gives the result's text. Only a transcript knows `is_error`."""
    parts = response if isinstance(response, list) else [response]
    text = "\n".join(part if isinstance(part, str) else text_at(part, "text", "stdout") for part in parts)
    opening = text[:1000].partition("\n")[0].removeprefix("Error: ")
    if opening.startswith("Exit code "):
        return "failed", text
    did_not_run = is_error or any(sign in opening.lower() for sign in _NOT_RUN)
    return "unfinished" if did_not_run else "succeeded", text
