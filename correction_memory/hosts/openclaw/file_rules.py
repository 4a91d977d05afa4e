"""The rules that come with a call that reads or edits a file. They stay in that call's result."""

from __future__ import annotations

from typing import Any

from ...deliver.audience import Audience
from ...deliver.file_rules import brief_on_files, files_in
from ...guard.call import ToolCall
from ...guard.globs import absolute
from ..payload import object_at, text_at
from . import chat, recipient
from .event import Event


def added_to(answer: dict[str, Any], event: Event, call: ToolCall) -> dict[str, Any]:
    """The answer to a before_tool_call event, with the rules of the call's files."""
    if object_at(answer, "result").get("block"):
        return answer
    files, cwd = files_in(call), call.cwd
    if text_at(event.fields, "toolName") == "read":
        files = [absolute(text_at(event.fields.get("params"), "path", "file_path"), cwd)]
    context, reader = event.context, recipient.reader_of(event)
    rules = brief_on_files(context, files, cwd, lambda: _caller(event), reader, context.store.settings.budget)
    return {**answer, "remark": "\n\n".join(filter(None, [answer.get("remark"), rules]))} if rules else answer


def _caller(event: Event) -> Audience:
    return recipient.audience_of(event, recipient.spawn_of(event) if chat.is_subagent(event) else None)
