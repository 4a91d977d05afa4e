"""Stop: its payload is the one place that lists the session's scheduled prompts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...hook import HookCall


def handle(call: HookCall) -> None:
    tasks = call.payload.get("session_crons")
    if tasks and isinstance(tasks, list):
        from .event import session_of
        from .scheduled import remember

        remember(session_of(call), (task.get("prompt") for task in tasks if isinstance(task, dict)))
