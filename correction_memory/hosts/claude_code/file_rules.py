"""The rules that come with a call that reads or edits a file."""

from __future__ import annotations

from ...deliver.file_rules import brief_on_files, files_in
from ...guard.call import ToolCall
from ...guard.globs import absolute
from ...store.records import MAIN
from ..payload import room_beside, text_at
from . import rewinds
from .acting import audience_of
from .event import Event
from .loaded_files import LoadedFiles


def rules_for(event: Event, call: ToolCall, beside: str) -> str:
    """`beside` is the other context that the reply carries."""
    context, agent_id = event.context, event.text("agent_id")
    files, host_adds = files_in(call), None
    if event.text("tool_name") == "Read":
        files = [absolute(text_at(event.payload.get("tool_input"), "file_path"), context.cwd)]
        host_adds = LoadedFiles(event).on_read
    reader, room = agent_id or MAIN, room_beside(beside)
    rules = brief_on_files(context, files, context.cwd, lambda: audience_of(event), reader, room, host_adds)
    if rules and not agent_id:
        rewinds.watch(event)
    return rules
