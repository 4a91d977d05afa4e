"""before_agent_finalize: guards on the end of a run.

The host ignores `revise` once a run has used `exec` or written a file, and does not say so. So what is
missing is also noted. A second pass withdraws the note; otherwise the owner and the next run are told.
"""

from __future__ import annotations

from typing import Any

from ...guard.call import ToolCall
from ...guard.session import close_turn, end_turn
from ..payload import text_at
from . import chat, notices
from .acting import actor_of
from .event import Event

_UNFINISHED, _BROKEN = "unfinished", "broken-rule"


def handle(event: Event) -> dict[str, Any]:
    actor, context = actor_of(event), event.context
    run = text_at(event.fields, "runId") or text_at(event.ctx, "runId")
    name = f"{_UNFINISHED}-{actor.key}"
    was_sent_back = (context.session.take(name) or {}).get("run") == run
    if was_sent_back:
        context.session.take(_BROKEN)
    end = ToolCall(cwd=event.workspace, reply=text_at(event.fields, "lastAssistantMessage"))
    verdict, goes_back = end_turn(context, end, actor, actor.key.__eq__, was_sent_back=was_sent_back)
    if not verdict:
        return {}
    context.session.set(_BROKEN, {"run": run, "line": verdict.for_user()})
    if verdict.level != "warn":
        context.session.set(name, {"run": run, "actor": actor.key, "line": verdict.afterwards()})
    # An agent that cannot be recorded as sent back could be sent back again.
    if not goes_back or not context.session.get(name):
        return {}
    return {"result": {"action": "revise", "reason": verdict.sending_back(is_subagent=bool(actor.key))}}


def recall_unfinished(event: Event) -> None:
    """before_prompt_build: a new run is told what the last one, or a subagent, left undone."""
    session = event.context.session
    # Still here, so there was no chat reply to put it below.
    if (
        not _is_of_this_run(session.get(_BROKEN), event)
        and (broken := session.take(_BROKEN))
        and not chat.in_group(event)
    ):
        notices.tell_owner(session, {}, [broken["line"]])
    for name in session.names(_UNFINISHED):
        if (note := session.get(name)) and not _is_of_this_run(note, event) and session.take(name):
            notices.tell_model(session, note["line"])
            close_turn(event.context, note["actor"].__eq__)


def _is_of_this_run(note: dict[str, Any] | None, event: Event) -> bool:
    return bool(note and note["run"] == text_at(event.ctx, "runId"))


def footer(event: Event) -> dict[str, Any]:
    """reply_payload_sending: the other notices, and a rule that the run broke."""
    broken = None if chat.in_group(event) else event.context.session.take(_BROKEN)
    lines = [
        notices.footer(event).get("footer"),
        broken and notices.for_chat(f"correction-memory: {broken['line']}"),
    ]
    return {"footer": "\n".join(filter(None, lines))} if any(lines) else {}
