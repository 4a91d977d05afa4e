"""UserPromptSubmit: captures corrections, runs `/keep`, and brings the main agent up to date."""

from __future__ import annotations

from ...capture.hearing import hear, why_no_order
from ...deliver.main_agent import MainAgent
from ...store.sessions import JUST_ANNOUNCED
from .event import main_audience, project_of, reply, session_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...hook import HookCall
    from ...store.sessions import Session
    from ...system.project import Project


def handle(call: HookCall) -> dict[str, Any]:
    store, session, project = call.store, session_of(call), project_of(call)
    prompt = call.text("prompt")
    note = _run_command(call, session, project, prompt) if prompt[:1] == "/" else None
    if note is None:
        note = _capture(call, session, project, prompt)
    index = store.index()
    call.report_problems(session, index.problems)
    topic = "" if prompt.startswith("<task-notification") else prompt
    news = MainAgent(store, index, session, main_audience(call, project)).catch_up(topic)
    return reply("UserPromptSubmit", additionalContext="\n\n".join(filter(None, [note, news])))


def _run_command(call: HookCall, session: Session, project: Project | None, prompt: str) -> str | None:
    from .slash_commands import run

    return run(call, session, project, prompt)


def _capture(call: HookCall, session: Session, project: Project | None, prompt: str) -> str:
    candidates = hear(call.store, prompt).candidates
    call.messages += filter(None, [why_no_order(call.store, prompt)])
    if not candidates:
        session.take(JUST_ANNOUNCED)
        return ""
    from ..capturing import Origin, capture
    from .folders import CHANNEL
    from .scheduled import is_scheduled

    if is_scheduled(call, session, prompt):
        return ""
    captured = capture(call, session, candidates, Origin("typed", CHANNEL, project, prompt))
    if captured.notice:
        call.messages.append(captured.notice)
    return captured.note
