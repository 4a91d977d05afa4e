"""OpenClaw, through the bridge hooks/openclaw.js. Each part is imported only when it is used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...workspace import openclaw_workspace

if TYPE_CHECKING:
    from ...context import Context, Registration
    from ...history.past import History
    from ...review.applying import Targets
    from ...store.records import Record


HOOKS = ("openclaw",)
HOLDS_TURNS = False
HAS_PROJECTS = False
SHELL_VARIABLE = "OPENCLAW_SHELL"
# The host's hook -> the module and function that answer it. The bridge returns a reply's `result`.
_HANDLERS = {
    "message_received": ("on_message", "mark_command"),
    "before_message_write": ("on_message", "handle"),
    "before_prompt_build": ("on_prompt", "handle"),
    "before_tool_call": ("on_tool", "handle"),
    "after_tool_call": ("on_tool", "note_finished"),
    "before_agent_finalize": ("on_turn_end", "handle"),
    "reply_payload_sending": ("on_turn_end", "footer"),
    "listen": ("on_listen", "handle"),
    "command": ("on_command", "handle"),
}


def handle(context: Context, hook: str, payload: dict[str, Any]) -> dict[str, Any]:
    from .event import Event

    if not (found := _HANDLERS.get(str(payload.get("hook")))):
        return {}
    module, function = found
    handler = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
    return handler(Event(context, payload)) or {}


def registration(home: str) -> Registration:
    from .plugin_commands import OpenClaw

    return OpenClaw(home)


def history(context: Context, paths: Sequence[str] = ()) -> History | None:
    import shutil

    from ...history.past import HistoryError
    from .transcripts import OpenClawHistory

    if paths:
        raise HistoryError(
            f"{paths[0]} is OpenClaw's, whose sessions are read through its Gateway: "
            "run `correction-memory scan` with no path."
        )
    program = shutil.which("openclaw")
    return OpenClawHistory(program, context.home) if program else None


def wrote(path: str) -> bool:
    from .transcripts import holds_sessions

    return holds_sessions(path)


def targets(context: Context) -> Targets:
    from .instruction_files import OpenClawTargets

    return OpenClawTargets.from_configuration(context.environ, context.home)


def instructions(context: Context) -> dict[str, bool]:
    from .instruction_files import OpenClawTargets

    own = context.targets if isinstance(context.targets, OpenClawTargets) else None
    workspaces = own or OpenClawTargets.from_configuration(context.environ, context.home)
    return dict.fromkeys(workspaces.startup_files(), True)


def is_in_use(context: Context) -> bool:
    return openclaw_workspace(context.environ, context.home) is not None


def is_origin_of(record: Record) -> bool:
    from .instruction_files import was_said_here

    return was_said_here(record)
