"""Getting its rules into each subagent, once. Unless told otherwise, one inherits all that its parent knew.

PreToolUse sees the task, and SubagentStart the subagent. The task's name, in both, ties them together.
"""

from __future__ import annotations

from typing import Any

from ...deliver.audience import detect_agent_type
from ...deliver.briefing import best_scores
from ...deliver.session import brief_afresh
from ..payload import reply, text_at
from .event import Event


def before_spawn(event: Event, given: object) -> None:
    """The message may be encrypted, which leaves the name. Only what is worked out from them is noted."""
    store, name = event.context.store, text_at(given, "task_name")
    task = f"{name.replace('_', ' ')}\n{text_at(given, 'message')}"
    detected = detect_agent_type(task, store.settings.agent_types)
    event.context.session.set(f"task-{name}", {"detected": detected, "scores": best_scores(store, task)})


def at_start(event: Event) -> dict[str, Any]:
    context, session = event.context, event.context.session
    name = text_at(event.thread.facts, "agent_path").rpartition("/")[2]
    task = session.take(f"task-{name}") or {}
    scores = task.pop("scores", {})
    session.set(
        f"agent-{event.agent_id}", {**task, "name": name, "transcript": event.text("transcript_path")}
    )
    return reply(
        "SubagentStart", additionalContext=brief_afresh(context, event.heir(), relevance=lambda: scores)
    )
