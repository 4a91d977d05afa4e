"""Which agent is running, and so which rules are its own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...deliver import preamble
from ...deliver.audience import Audience, detect_agent_type, subagent_names
from ...store.records import GENERAL, MAIN
from ...store.settings import Settings
from ..payload import text_at
from . import chat
from .context_files import loads_whole
from .event import Event

_SPAWN = "spawn"
_TASK_OPENING = "[Subagent Task]\n\n"
_TASK_CLOSING = "\n\nBegin. Execute the assigned task to completion."


def task_in(prompt: str) -> str:
    """Without the words that the host wraps around a subagent's task."""
    if not prompt.startswith("[Subagent Context]"):
        return prompt
    return (prompt.partition(_TASK_OPENING)[2] or prompt).removesuffix(_TASK_CLOSING)


def spawn_of(event: Event, task: str | None = None) -> dict[str, Any]:
    """What a subagent's first run found: tool calls and later runs are not told the task."""
    session = event.context.session
    if known := session.get(_SPAWN):
        return dict(known)
    detected = detect_agent_type(preamble.split(task or "")[1], event.context.store.settings.agent_types)
    spawn = {"detected": detected, "origin": chat.origin_id(event)}
    if task is not None:
        session.set(_SPAWN, spawn)
    return spawn


def audience_of(event: Event, spawn: dict[str, Any] | None) -> Audience:
    names, in_group = names_of(event, spawn), chat.in_group(event)
    return Audience(names, None, loads=lambda path: _loads(event, path), in_group=in_group)


def reader_of(event: Event) -> str:
    """Each agent has a session of its own, whose context is a new one after each compaction."""
    return str(event.session_entry.get("compactionCount") or 0)


def names_of(event: Event, spawn: dict[str, Any] | None) -> list[str]:
    """`spawn` is None for an agent that is no subagent."""
    settings = event.context.store.settings
    if spawn is None:
        own = [*types_named(settings, [event.agent_id]), event.agent_id]
        return [MAIN] if event.agent_id == MAIN else [*subagent_names(settings, own, None), MAIN]
    given = [text_at(event.session_entry, "label"), event.agent_id]
    named = types_named(settings, given)
    detected = None if named and spawn["detected"] == GENERAL else spawn["detected"]
    return subagent_names(settings, [*named, *given], detected)


def types_named(settings: Settings, names: Iterable[str]) -> list[str]:
    """OpenClaw has no agent types, but an id such as `coder` or a label such as "Debugger" names one."""
    types = (detect_agent_type(name, settings.agent_types) for name in names)
    return [kind for kind in types if kind != GENERAL]


def _loads(event: Event, path: str) -> bool:

    return loads_whole(event, path)
