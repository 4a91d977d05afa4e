"""Codex. Each part is imported only when it is used, since this runs on every prompt and call."""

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


# The word in hooks.json -> the module and function that answer it.
HOOKS = {
    "codex-session-start": ("on_prompt", "start_session"),
    "codex-prompt": ("on_prompt", "handle"),
    "codex-tool": ("on_tool", "handle"),
    "codex-tool-result": ("on_tool", "note_finished"),
    "codex-subagent-start": ("spawns", "at_start"),
    "codex-stop": ("on_stop", "handle"),
}
HOLDS_TURNS = True
HAS_PROJECTS = True
SHELL_VARIABLE = "CODEX_SESSION_ID"


def handle(context: Context, hook: str, payload: dict[str, Any]) -> dict[str, Any]:
    from ...share.team_watch import keep_up
    from .event import Event

    module, function = HOOKS[hook]
    handler = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
    event = Event(context, payload)
    # Without a person at the screen, the one telling would be lost.
    keep_up(context, can_tell=module == "on_prompt" and event.is_watched)
    answer: dict[str, Any] = handler(event) or {}
    if context.messages:
        from .commands import respelt

        context.messages[:] = map(respelt, context.messages)
    return answer


def registration(home: str) -> Registration:
    from .plugin_commands import Codex

    return Codex(home)


def history(context: Context, paths: Sequence[str] = ()) -> History | None:
    from .transcripts import CodexHistory

    config = config_folder(context.environ, context.home)
    own = [os.path.join(config, name) for name in ("sessions", "archived_sessions")]
    return CodexHistory(paths or own, context.home) if paths or is_in_use(context) else None


def wrote(path: str) -> bool:
    from .thread import Thread

    return bool(Thread(path).facts)


def targets(context: Context) -> Targets:
    from .instruction_files import CodexTargets

    return CodexTargets(config_folder(context.environ, context.home), context.home, context.project)


def instructions(context: Context) -> dict[str, bool]:
    from .instruction_files import loaded_files

    config, project = config_folder(context.environ, context.home), context.project
    return loaded_files(config, context.cwd, project) if is_in_use(context) else {}


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL
