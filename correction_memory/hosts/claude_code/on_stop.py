"""Stop: its payload is the one place that lists the session's scheduled prompts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .event import Event


def handle(event: Event) -> None:
    tasks = event.payload.get("session_crons")
    if tasks and isinstance(tasks, list):
        from .scheduled import remember

        remember(event, (task.get("prompt") for task in tasks if isinstance(task, dict)))
