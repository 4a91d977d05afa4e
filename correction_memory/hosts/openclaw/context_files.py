"""Which of its workspace's files OpenClaw gives an agent."""

from __future__ import annotations

import os

from ..payload import text_at
from . import chat, session_keys
from .event import Event

AGENTS, USER, MEMORY = "AGENTS.md", "USER.md", "MEMORY.md"
_SHARING_THE_TOTAL = (AGENTS, "SOUL.md", "IDENTITY.md", USER, "BOOTSTRAP.md", MEMORY)
# The host's limits, past which it cuts a file short.
_MOST_IN_USER, _MOST_IN_ONE, _MOST_IN_ALL = 4_000, 20_000, 60_000


def loads_whole(event: Event, path: str) -> bool:
    """When in doubt this says no, and the rule is sent."""
    loaded = {os.path.realpath(os.path.join(event.workspace, name)): name for name in _given(event)}
    name = loaded.get(os.path.realpath(path))
    return name is not None and _fits(event, name)


def _given(event: Event) -> tuple[str, ...]:
    # Scheduled runs may be set to go without the files, which no hook is told.
    is_scheduled = text_at(event.ctx, "trigger") != "user" or session_keys.is_scheduled(event.session_key)
    if is_scheduled or event.agent_settings.get("contextInjection", "always") != "always":
        return ()
    if chat.is_subagent(event):
        return (AGENTS,)
    return (AGENTS, USER) if chat.in_group(event) else (AGENTS, USER, MEMORY)


def _fits(event: Event, name: str) -> bool:
    """The host counts characters. Counting bytes errs on the safe side."""
    paths = {each: os.path.join(event.workspace, each) for each in _SHARING_THE_TOTAL}
    sizes = {each: os.path.getsize(path) for each, path in paths.items() if os.path.isfile(path)}
    limit: int = event.agent_settings.get("bootstrapMaxChars", _MOST_IN_ONE)
    total_limit: int = event.agent_settings.get("bootstrapTotalMaxChars", _MOST_IN_ALL)
    own_limit = min(limit, _MOST_IN_USER) if name == USER else limit
    return sizes.get(name, 0) <= own_limit and sum(sizes.values()) <= total_limit
