"""What a finished call tells the guards. PostToolBatch brings it, which saves a third hook on every call."""

from __future__ import annotations

from typing import Any

from ...guard.call import Outcome
from ...guard.session import note_message, note_result
from ..payload import text_at
from .event import Event

# The hook is given a result as the model reads it, with no status. A refusal says so in its first line.
_NOT_RUN = (
    *("<tool_use_error>", "hook error: ", "doesn't want to", "interrupted by user", "running in background"),
    *("requires approval", "require approval", "needs approval", "manual approval", "explicit approval"),
    *("permission to use", "permission for this", "requested permissions", "was blocked.", "auto mode"),
)


def note_finished(event: Event, made: dict[str, Any], feedback: str) -> None:
    """`feedback` is what the user typed in refusing the call."""
    response = made.get("tool_response")
    note_result(event.context, text_at(made, "tool_use_id"), lambda: outcome_of(response))
    if feedback:
        note_message(event.context, feedback, lambda: True)
    elif made.get("tool_name") == "AskUserQuestion" and isinstance(response, str) and '"="' in response:
        question, _, answer = response.partition('"')[2].partition('"="')
        note_message(event.context, answer.partition('"')[0], lambda: True, question)


def outcome_of(response: object, is_error: object = None) -> tuple[Outcome, str]:
    """Also gives the result's text. Only a transcript knows `is_error`."""
    parts = response if isinstance(response, list) else [response]
    text = "\n".join(part if isinstance(part, str) else text_at(part, "text", "stdout") for part in parts)
    opening = text[:1000].partition("\n")[0].removeprefix("Error: ")
    if opening.startswith("Exit code "):
        return "failed", text
    did_not_run = is_error or any(sign in opening.lower() for sign in _NOT_RUN)
    return "unfinished" if did_not_run else "succeeded", text
