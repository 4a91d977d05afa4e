"""Getting the preamble into each subagent, once.

PreToolUse sees the task, but misses forked skills, and may prepend only in some permission modes.
SubagentStart sees every subagent, but not its task nor the call that made it. So the first leaves a ticket,
and the second sends the preamble unless its ticket says that it has been sent.
"""

from __future__ import annotations

import os
from typing import Any

from ...deliver import preamble
from ...deliver.audience import detect_agent_type
from ...deliver.briefing import best_scores, carried_by
from ...deliver.session import brief_afresh
from ...store import jsonl
from ...store.records import GENERAL
from ...store.sessions import Session
from ...text import files
from ..payload import reply
from .audiences import DEFAULT_SUBAGENT, subagent_audience
from .event import Event

# A ticket that outlives this is from a spawn that was refused. Ignoring a good one only sends twice.
_TICKET_SECONDS = 300
# Auto and plan mode refuse a call that a hook has changed. A host that names no mode predates them.
_MODES_THAT_ALLOW_REWRITING = ("default", "manual", "acceptEdits", "dontAsk", "bypassPermissions", "")


def before_spawn(event: Event, given: dict[str, Any]) -> dict[str, Any]:
    task = given.get("prompt")
    if not isinstance(task, str):
        return {}
    store, session = event.context.store, event.context.session
    agent, (carried, task_proper) = str(given.get("subagent_type") or DEFAULT_SUBAGENT), preamble.split(task)
    detected = detect_agent_type(task_proper, store.settings.agent_types)
    spawn_id = event.text("tool_use_id") or os.urandom(4).hex()
    ticket = {
        "id": spawn_id,
        "agent": agent.lower(),
        "detected": detected,
        "at": store.now(),
        "turn": event.text("prompt_id"),
    }
    session.add("spawns", {"id": spawn_id, "detected": detected})
    may_rewrite = event.text("permission_mode") in _MODES_THAT_ALLOW_REWRITING
    if store.settings.subagent_route == "context" or not may_rewrite:
        # The task may hold secrets, so the ticket has only what was worked out from it.
        has = [rule["id"] for rule in carried_by(carried, store.index())] if carried else []
        session.set(f"ticket-{spawn_id}", {**ticket, "scores": best_scores(store, task_proper), "has": has})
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
    ticket = resumed or _claim_ticket(event, session, agent) or {"detected": GENERAL}
    session.set(note, {"detected": ticket["detected"], "version": index.version})
    if ticket.get("sent") or ticket.get("version") == index.version:
        return {}
    rivals = _mixed_up_with(session, ticket)
    types = sorted({rival["detected"] or GENERAL for rival in rivals})
    detected, perhaps = (types[0], []) if len(types) == 1 else (None, types)
    audience = subagent_audience(event, agent, detected, perhaps)
    audience.has = set.intersection(*(set(rival.get("has", ())) for rival in rivals))
    scores = dict(sorted((item for r in rivals for item in r.get("scores", {}).items()), key=lambda i: i[1]))
    rules = brief_afresh(event.context, audience, relevance=lambda: scores)
    return reply("SubagentStart", additionalContext=rules)


def after_spawn(event: Event, spawn_id: str, response: object) -> None:
    """Drops the ticket of a spawn that was refused. One in the background may not have started yet."""
    if "agentId" not in str(response):
        event.context.session.take(f"ticket-{spawn_id}")


def detected_type(event: Event) -> str | None:
    """The type detected from the task of the subagent that is making this call."""
    session, agent_id = event.context.session, event.text("agent_id")
    folder = event.text("transcript_path").removesuffix(".jsonl")
    try:
        # Parallel spawns can swap tickets. Once the host has written this file, it settles the matter.
        meta = files.read(os.path.join(folder, "subagents", f"agent-{agent_id}.meta.json"))
        spawn_id = jsonl.loads(meta.decode())["toolUseId"]
    except (OSError, ValueError, LookupError, TypeError):
        spawn_id = None
    spawns = {spawn["id"]: spawn for spawn in session.added("spawns")}
    known: dict[str, str | None] = spawns.get(spawn_id) or session.get(f"agent-{agent_id}") or {}
    return known.get("detected")


def _claim_ticket(event: Event, session: Session, agent: str) -> dict[str, Any] | None:
    waiting = []
    for name in session.names("ticket-"):
        if not (ticket := session.get(name)):
            continue
        if abs(event.context.store.now() - ticket["at"]) > _TICKET_SECONDS:
            session.take(name)
        elif (ticket["agent"], ticket["turn"]) == (agent.lower(), event.text("prompt_id")):
            waiting.append((ticket["at"], name, ticket))
    if len(unsent := [ticket for _, _, ticket in waiting if not ticket.get("sent")]) > 1:
        # Noted before one is taken, so that the last subagent knows too that its ticket may be another's.
        session.add(_mixed_note(unsent[0]), {ticket.get("id"): ticket for ticket in unsent})
    return next(filter(None, (session.take(name) for _, name, _ in sorted(waiting))), None)


def _mixed_up_with(session: Session, ticket: dict[str, Any]) -> list[dict[str, Any]]:
    """The tickets that may be this subagent's, when several of one name started together."""
    found = {ticket.get("id"): ticket}
    for group in reversed(session.added(_mixed_note(ticket)) if "turn" in ticket else []):
        if not found.keys().isdisjoint(group):
            found.update(group)
    return list(found.values())


def _mixed_note(ticket: dict[str, Any]) -> str:
    return f"mixed-{ticket['turn']}"
