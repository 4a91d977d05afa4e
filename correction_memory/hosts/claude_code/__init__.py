"""Claude Code. Each part is imported only when it is used, since this runs on every prompt and call."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .folders import CHANNEL, config_folder

if TYPE_CHECKING:
    from ...context import Context, Registration
    from ...history.past import History
    from ...review.applying import Targets
    from ...store.records import Record


# The word in hooks/hooks.json -> the module whose `handle(Event)` answers it.
HOOKS = {
    "session-start": "on_session_start",
    "prompt": "on_prompt",
    "tool": "on_tool",
    "tool-batch": "on_tool_batch",
    "subagent-start": "on_subagent_start",
    "stop": "on_stop",
    "listen": "on_listen",
}
HOLDS_TURNS = True
HAS_PROJECTS = True
SHELL_VARIABLE = "CLAUDECODE"


def handle(context: Context, hook: str, payload: dict[str, Any]) -> dict[str, Any]:
    from ...share.team_watch import keep_up
    from .event import Event

    handler = __import__(f"{__name__}.{HOOKS[hook]}", fromlist=["handle"])
    event = Event(context, payload)
    keep_up(context, can_tell=hook in ("session-start", "prompt"))
    return handler.handle(event) or {}


def registration(home: str) -> Registration:
    from .plugin_commands import ClaudeCode

    return ClaudeCode(home)


def history(context: Context, paths: Sequence[str] = ()) -> History:
    from .transcripts import ClaudeHistory

    own = os.path.join(config_folder(context.environ, context.home), "projects")
    return ClaudeHistory(paths or [own], context.home)


def wrote(path: str) -> bool:
    """Its transcripts open with no mark of their own."""
    return path.endswith(".jsonl")


def targets(context: Context) -> Targets:
    from .instruction_files import ClaudeTargets

    return ClaudeTargets(config_folder(context.environ, context.home), context.project)


def instructions(context: Context) -> dict[str, bool]:
    from .memory_files import memory_files

    checkout = context.project.checkout if context.project else None
    return memory_files(config_folder(context.environ, context.home), context.cwd, checkout)


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL
