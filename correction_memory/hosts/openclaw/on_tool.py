"""before_tool_call: checks guards. The bridge adds a reply's `remark` to the tool's result, for the model."""

from __future__ import annotations

import os
from typing import Any

from ...guard.call import ToolCall
from ...guard.progress import is_awaited
from ...guard.session import check_call, note_result
from ...guard.verdict import Verdict
from ...project import find_repository, is_inside
from ...text.display import shorten
from ...text.redact import redact
from ..payload import object_at, text_at
from .acting import actor_of
from .asking import can_ask
from .calls import outcome_of, to_tool_call
from .event import Event
from .file_rules import added_to

_DESCRIPTION_LIMIT = 512  # The host's.


def handle(event: Event) -> dict[str, Any]:
    # The `tool_call` wrapper, and `exec` in code mode, only call other tools. Each is checked by itself.
    if event.fields.get("toolKind") == "code_mode_exec" or event.fields.get("toolName") == "tool_call":
        return {}
    cwd = text_at(event.session_entry, "spawnedCwd") or event.workspace
    call = to_tool_call(text_at(event.fields, "toolName"), object_at(event.fields, "params"), cwd, None)
    call.root = _root(call, cwd, event.context.home)
    call_id = text_at(event.fields, "toolCallId")
    verdict = check_call(event.context, call, actor_of(event), call_id)
    follow = {"follow": True} if is_awaited(event.context.session, call_id) else {}
    answer = {**(_reply(event, verdict) if verdict else {}), **follow}
    if not event.context.store.index().with_paths():
        return answer

    return added_to(answer, event, call)


def note_finished(event: Event) -> None:
    """after_tool_call, which the bridge passes on only for a call that it was told to `follow`."""
    actor_of(event)
    result = object_at(event.fields, "result")
    outcome = outcome_of(result, event.fields.get("error"))
    note_result(
        event.context, text_at(event.fields, "toolCallId"), lambda: (outcome, text_at(result, "text"))
    )


def _reply(event: Event, verdict: Verdict) -> dict[str, Any]:

    level, reason = verdict.answer(can_ask=can_ask(event))
    if level == "block":
        return {"result": {"block": True, "blockReason": reason}}
    question = {"result": {"requireApproval": _question(verdict)}} if level == "ask" else {}
    # The model reads a remark after any question was answered, so it must not speak of needing consent.
    return {**question, "remark": verdict.reason("warn")}


def _root(tool_call: ToolCall, cwd: str, home: str) -> str:
    """Where a guard's glob starts. An agent here works on many projects, all from one workspace."""

    folder = tool_call.cwd
    if tool_call.edits:
        folder = os.path.dirname(os.path.join(folder, os.path.expanduser(tool_call.edits[0].path)))
    folder = os.path.normpath(folder.replace("\0", ""))
    if repository := find_repository(folder, home):
        return repository.checkout
    return cwd if is_inside(folder, cwd) else folder


def _question(verdict: Verdict) -> dict[str, Any]:

    rules = "; ".join(f'"{shorten(rule["correction"], 200)}"' for _, rule in verdict.rules())
    cause = f"Your rule: {rules}" if rules else verdict.reason()
    return {
        "title": f"This {'goes against your rule' if rules else 'changes your rules'}. Allow it once?",
        "description": f"{shorten(redact(verdict.call.summary()[:2000]), 200)}\n{cause}"[:_DESCRIPTION_LIMIT],
        "allowedDecisions": ["allow-once", "deny"],
        "timeoutReason": f"{verdict.reason()} No answer came, so it did not run.",
    }
