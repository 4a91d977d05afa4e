"""Getting the preamble into each subagent, once.

PreToolUse sees the task and can prepend to it, but misses forked skills. SubagentStart sees every
subagent, but not its task nor the call that made it. So the first leaves a ticket, and the second sends
the preamble only if it finds no ticket that says it has been sent.
"""

from __future__ import annotations

import os

from ...app.briefing import brief_afresh
from ...deliver import preamble
from ...deliver.agent_types import detect_agent_type
from ...deliver.briefing import relevance_to
from ...system import fastjson, files
from .audiences import DEFAULT_SUBAGENT, subagent_audience
from .event import reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...store.sessions import Session
    from .event import Event

# A ticket that outlives this is from a spawn that was refused. Ignoring a good one only sends twice.
_TICKET_SECONDS = 300
_SCORES_KEPT = 100


def before_spawn(event: Event, given: dict[str, Any]) -> dict[str, Any]:
    task = given.get("prompt")
    if not isinstance(task, str):
        return {}
    store, session, index = event.context.store, event.context.session, event.context.store.index()
    agent, task_proper = str(given.get("subagent_type") or DEFAULT_SUBAGENT), preamble.split(task)[1]
    detected = detect_agent_type(task_proper, store.settings.agent_types)
    ticket = {
        "agent": agent.lower(),
        "detected": detected,
        "at": store.now(),
        "turn": event.text("prompt_id"),
    }
    spawn_id = event.text("tool_use_id") or os.urandom(4).hex()
    session.add("spawns", {"id": spawn_id, "detected": detected})
    if store.settings.subagent_route == "context" and task_proper == task:
        scores = sorted(relevance_to(store, index, task)().items(), key=lambda item: -item[1])
        session.set(f"ticket-{spawn_id}", {**ticket, "sent": False, "scores": dict(scores[:_SCORES_KEPT])})
        return {}
    rules = brief_afresh(event.context, subagent_audience(event, agent, detected), task)
    session.set(f"ticket-{spawn_id}", {**ticket, "sent": True})
    # The new input replaces the old, so every field has to be echoed.
    updated = rules and {**given, "prompt": preamble.prepend(rules, task)}
    return reply("PreToolUse", updatedInput=updated)


def at_start(event: Event) -> dict[str, Any]:
    session, index = event.context.session, event.context.store.index()
    agent, note = event.text("agent_type") or DEFAULT_SUBAGENT, f"agent-{event.text('agent_id')}"
    resumed = session.get(note) if event.text("agent_id") else None
    ticket = resumed or _claim_ticket(event, session, agent) or {"detected": None}
    session.set(note, {"detected": ticket["detected"], "version": index.version})
    if ticket.get("sent") or ticket.get("version") == index.version:
        return {}
    audience = subagent_audience(event, agent, ticket["detected"])
    rules = brief_afresh(event.context, audience, relevance=lambda: ticket.get("scores", {}))
    return reply("SubagentStart", additionalContext=rules)


def after_spawn(event: Event, spawn_id: str) -> None:
    """A ticket that is still there was for a spawn that never started."""
    event.context.session.take(f"ticket-{spawn_id}")


def detected_type(event: Event) -> str | None:
    """The type detected from the task of the subagent that is making this call."""
    session, agent_id = event.context.session, event.text("agent_id")
    folder = event.text("transcript_path").removesuffix(".jsonl")
    try:
        # Parallel spawns can swap tickets. Once the host has written this file, it settles the matter.
        meta = files.read(os.path.join(folder, "subagents", f"agent-{agent_id}.meta.json"))
        spawn_id = fastjson.loads(meta.decode())["toolUseId"]
    except (OSError, ValueError, LookupError, TypeError):
        spawn_id = None
    spawns = {spawn["id"]: spawn for spawn in session.added("spawns")}
    known: dict[str, str | None] = spawns.get(spawn_id) or session.get(f"agent-{agent_id}") or {}
    return known.get("detected")


def _claim_ticket(event: Event, session: Session, agent: str) -> dict[str, Any] | None:
    tickets = {name: ticket for name in session.names("ticket-") if (ticket := session.get(name))}
    for name, ticket in sorted(tickets.items(), key=lambda item: item[1]["at"]):
        if abs(event.context.store.now() - ticket["at"]) > _TICKET_SECONDS:
            session.take(name)
        elif (ticket["agent"], ticket["turn"]) == (agent.lower(), event.text("prompt_id")) and session.take(
            name
        ):
            return dict(ticket)
    return None
