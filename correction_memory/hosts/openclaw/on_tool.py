"""before_tool_call: checks guards. The bridge adds a reply's `remark` to the tool's result, for the model."""

from __future__ import annotations

import os

from ...app.guarding import check_call
from ..payload import object_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...deliver.audience import Audience
    from ...guard.call import ToolCall
    from ...guard.enforce import Verdict
    from .event import Event

_DESCRIPTION_LIMIT = 512  # The host's.
_NOBODY_TO_ASK = (
    ". They cannot be asked from this run, so it did not run. Follow the rule, or report why not."
)


def handle(event: Event) -> dict[str, Any]:
    # In the host's code mode, `exec` runs JavaScript, and each tool that this calls is checked by itself.
    if event.fields.get("toolKind") == "code_mode_exec":
        return {}
    verdict = check_call(
        event.context, lambda: _call(event), lambda: _audience(event), lambda: _caller(event)
    )
    return _reply(event, verdict) if verdict else {}


def _call(event: Event) -> ToolCall | None:
    from .tool_calls import to_tool_call

    cwd = text_at(event.session_entry, "spawnedCwd") or event.workspace
    call = to_tool_call(text_at(event.fields, "toolName"), object_at(event.fields, "params"), cwd, None)
    if call:
        call.root = _root(call, cwd, event.context.home)
    return call


def _reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    from .asking import can_ask

    # The model reads a remark after any question was answered, so it must not speak of needing consent.
    remark = {"remark": verdict.reason("warn")}
    if verdict.level == "warn":
        return remark
    if verdict.level == "ask" and can_ask(event):
        return {"result": {"requireApproval": _question(verdict, verdict.call)}, **remark}
    reason = verdict.reason() + (_NOBODY_TO_ASK if verdict.level == "ask" else "")
    return {"result": {"block": True, "blockReason": reason}}


def _root(tool_call: ToolCall, cwd: str, home: str) -> str:
    """Where a guard's glob starts. An agent here works on many projects, all from one workspace."""
    from ...system.project import find_repository, is_inside

    folder = tool_call.cwd
    if tool_call.edits:
        folder = os.path.dirname(os.path.join(folder, os.path.expanduser(tool_call.edits[0].path)))
    folder = os.path.normpath(folder.replace("\0", ""))
    if repository := find_repository(folder, home):
        return repository.checkout
    return cwd if is_inside(folder, cwd) else folder


def _audience(event: Event) -> Audience:
    """A guard holds in a group chat too, even one on a lesson, which is not delivered there."""
    from ...deliver.audience import Audience
    from . import chat, recipient

    spawn = recipient.spawn_of(event) if chat.is_subagent(event) else None
    return Audience(recipient.names_of(event, spawn), None)


def _caller(event: Event) -> str:
    from ...text.redact import redact
    from .chat import is_subagent

    if not is_subagent(event):
        return event.agent_id
    return f"subagent {redact(text_at(event.session_entry, 'label'))[:64] or 'of ' + event.agent_id}"


def _question(verdict: Verdict, tool_call: ToolCall) -> dict[str, Any]:
    from ...text.display import shorten
    from ...text.redact import redact

    action = tool_call.command or "write " + ", ".join(edit.path for edit in tool_call.edits)
    rules = "; ".join(f'"{shorten(rule["correction"], 200)}"' for _, rule in verdict.hits)
    return {
        "title": "This goes against your rule. Allow it once?",
        "description": f"{shorten(redact(action[:2000]), 200)}\nYour rule: {rules}"[:_DESCRIPTION_LIMIT],
        "allowedDecisions": ["allow-once", "deny"],
        "timeoutReason": f"{verdict.reason()}. No answer came, so it did not run.",
    }
