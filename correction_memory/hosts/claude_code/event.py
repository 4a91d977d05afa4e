"""What every Claude Code hook payload tells us, and the shape of a reply."""

from __future__ import annotations

from ...deliver.audience import Audience, subagent_names
from ...deliver.main_agent import started_at
from ...model.agents import MAIN
from ...store.sessions import Session
from ...system.project import find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ...hook import HookCall
    from ...system.project import Project

DEFAULT_SUBAGENT = "general-purpose"


def session_of(call: HookCall) -> Session:
    return Session(call.store.layout, call.text("session_id") or "unknown")


def project_of(call: HookCall) -> Project | None:
    """`cwd` follows the agent into subfolders and worktrees, while CLAUDE_PROJECT_DIR stays put."""
    start = call.environ.get("CLAUDE_PROJECT_DIR")
    folder = call.text("cwd") or start
    return find_project(folder, call.home, start) if folder else None


def main_audience(call: HookCall, project: Project | None) -> Audience:
    # `claude --agent NAME` makes a named agent the main one.
    named = call.text("agent_type") if not call.text("agent_id") else ""
    names = [*subagent_names(call.store.settings, [named], None), MAIN] if named else [MAIN]
    return Audience(names, project, loads=_loads(call, project, None))


def subagent_audience(call: HookCall, agent: str, detected: str | None) -> Audience:
    project = project_of(call)
    names = subagent_names(call.store.settings, [agent], detected)
    # The host may keep the instruction files that it read when the session began.
    return Audience(
        names, project, loads=_loads(call, project, agent), loaded_at=started_at(session_of(call))
    )


def reply(event: str, **fields: object) -> dict[str, Any]:
    """Nothing, if every field is empty."""
    given = {key: value for key, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": event, **given}} if given else {}


def _loads(call: HookCall, project: Project | None, agent: str | None) -> Callable[[str], bool]:
    def loads(path: str) -> bool:
        from .folders import config_folder, loads_at_start

        start = call.environ.get("CLAUDE_PROJECT_DIR")
        began_in = find_project(start, call.home) if start else project
        folders = [folder for folder in (start, began_in and began_in.checkout) if folder]
        return loads_at_start(path, agent, config_folder(call.environ, call.home), folders)

    return loads
