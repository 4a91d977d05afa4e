"""The rules that come with a call that reads or edits a file."""

from __future__ import annotations

from ...app.file_rules import brief_on_files, files_in
from ...guard.paths import absolute
from ...model.agents import MAIN
from ..payload import object_at, text_at
from . import rewinds
from .event import reply, room_beside
from .tool_calls import to_tool_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ...deliver.audience import Audience
    from .event import Event


def added_to(answer: dict[str, Any], event: Event, caller: Callable[[], Audience]) -> dict[str, Any]:
    """The answer to a PreToolUse event, with the rules of the call's files."""
    context, output = event.context, answer.get("hookSpecificOutput", {})
    tool, given = event.text("tool_name"), object_at(event.payload, "tool_input")
    if output.get("permissionDecision") == "deny":
        return answer
    if tool == "Read":
        files = [absolute(text_at(given, "file_path"), context.cwd)]
    else:
        call = to_tool_call(tool, given, context.cwd, None)
        files = files_in(call) if call else []
    said, agent_id = output.get("additionalContext", ""), event.text("agent_id")
    host_adds = (lambda path: _is_added(event, path)) if tool == "Read" else None
    rules = brief_on_files(
        context, files, context.cwd, caller, agent_id or MAIN, room_beside(said), host_adds
    )
    if not rules:
        return answer
    if not agent_id:
        rewinds.watch(event)
    text = "\n\n".join(filter(None, [said, rules]))
    return {**answer, **reply("PreToolUse", **{**output, "additionalContext": text})}


def _is_added(event: Event, path: str) -> bool:
    from .loaded_files import LoadedFiles

    return LoadedFiles(event).on_read(path)
