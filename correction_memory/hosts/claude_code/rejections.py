"""The feedback that a user types when refusing a tool call."""

from __future__ import annotations

from ...store.records import clipped
from ...text.display import shorten

_OPENINGS = ("The user doesn't want to proceed with this tool use", "Permission for this tool use was denied")
_LEAD_IN = "user said:\n"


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
