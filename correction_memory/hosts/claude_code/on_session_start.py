"""SessionStart: at start-up, resume, clear and after compaction."""

from __future__ import annotations

from ...deliver.main_agent import MainAgent
from ...deliver.reminder import reminder
from ...store import sessions
from .event import main_audience, project_of, reply, session_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...hook import HookCall


def handle(call: HookCall) -> dict[str, Any]:
    call.check_environment(import_failed=False)
    store, session, project = call.store, session_of(call), project_of(call)
    index = store.index()
    # A resumed conversation still holds what it was told, some of which may have been withdrawn since.
    resumed = call.text("source") == "resume"
    context = MainAgent(store, index, session, main_audience(call, project)).start(remembers=resumed)
    call.report_problems(session, index.problems)
    if call.text("source") != "compact":
        if message := reminder(store, index, project):
            call.messages.append(f"correction-memory: {message}")
        sessions.prune(store.layout, store.now())
    return reply("SessionStart", additionalContext=context)
