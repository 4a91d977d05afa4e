"""Codex's tools and their results, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

from ...guard.call import CallResult, Outcome, ToolCall
from ..payload import Json, object_at, object_in, objects_at, text_at, texts_at
from ..tools import SYSTEM_SHELL, read_call

SPAWN = "spawn_agent"
DIALOG = "request_user_input"

_KINDS = {
    SPAWN: "Agent",
    "Bash": SYSTEM_SHELL,
    "apply_patch": "Patch",
    "view_image": "Read",
    "web_search": "WebSearch",
}
_OUTCOMES: dict[str, Outcome] = {
    "completed": "succeeded",
    "failed": "failed",
    "declined": "refused",
    "running": "running",
    "": "ran",
}


def to_tool_call(name: str, given: object, cwd: str) -> ToolCall:
    tool = name.removeprefix("collaboration")  # Hooks get the namespace and the name run together.
    if tool == "write_stdin":
        return read_call(tool, SYSTEM_SHELL, {"command": text_at(given, "chars")}, cwd)
    return read_call(tool, _KINDS.get(tool, tool), given, cwd)


def result_of(item: Json, output: str = "") -> CallResult:
    """`item` is the transcript's record of the call, since a hook is given the output without the status."""
    output = text_at(item, "aggregated_output") or output
    if isinstance(code := item.get("exit_code"), int) and item.get("status") != "declined":
        return CallResult("failed" if code else "succeeded", output)
    outcome = _OUTCOMES.get(text_at(item, "status"), "unfinished")
    # A shell behind MCP reports a command that failed as a call that worked.
    return CallResult(
        "ran" if outcome == "succeeded" and item.get("type") == "McpToolCall" else outcome, output
    )


def answers_in(given: object, output: str) -> list[tuple[str, str]]:
    """Returns each question of a dialog that the user answered, with their choice and any note."""
    answers = object_at(object_in(output), "answers")
    found = []
    for question in objects_at(given, "questions"):
        if parts := texts_at(answers.get(text_at(question, "id")), "answers"):
            answer = "\n".join(part.removeprefix("user_note: ") for part in parts)
            found.append((text_at(question, "question"), answer))
    return found
