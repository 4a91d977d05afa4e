"""The files that Apply writes to in OpenClaw."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...context import Context
from ...deliver.audience import detect_agent_type
from ...review.applying import Candidate, TargetError, named_file, pick
from ...store.records import GENERAL, MAIN, Record
from ...store.scope import holds_everywhere
from ...text import files
from ...workspace import openclaw_workspace
from ..payload import object_at, text_at
from . import AGENTS, MEMORY, USER

_CHANNELS = frozenset(
    """openclaw tui webchat discord feishu googlechat imessage irc line matrix mattermost msteams signal slack
    telegram whatsapp zalo""".split()
)


def is_in_use(context: Context) -> bool:
    return openclaw_workspace(context.environ, context.home) is not None


def targets(context: Context) -> OpenClawTargets:
    """A running Gateway has told us where its workspaces are."""
    if isinstance(context.targets, OpenClawTargets):
        return context.targets
    return OpenClawTargets.from_configuration(context.environ, context.home)


def instructions(context: Context) -> dict[str, bool]:
    return dict.fromkeys(targets(context).startup_files(), True)


def is_origin_of(record: Record) -> bool:
    """A plugin can add a chat channel of any name, but so can whoever logs or imports a rule."""
    channel = record["session_channel"].lower()
    is_heard = record["source"] in ("typed", "order") and channel != "unknown"
    return holds_everywhere(record) and record["source"] != "import" and (is_heard or channel in _CHANNELS)


class OpenClawTargets:
    """`workspaces` has each agent's folder by its id. `current` gets the rules that name no agent."""

    def __init__(self, workspaces: Mapping[str, str], current: str) -> None:
        self._workspaces = workspaces
        self._current = current

    @classmethod
    def from_configuration(cls, environ: Mapping[str, str], home: str) -> OpenClawTargets:
        """Follows the host's own way of placing workspaces, since asking it takes seconds."""
        state = _expanded(environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw", home)
        path = _expanded(environ.get("OPENCLAW_CONFIG_PATH") or os.path.join(state, "openclaw.json"), home)
        try:
            agents = object_at(json.loads(files.read(path) or "{}"), "agents")
        except ValueError:  # The host also reads JSON5.
            return cls({}, MAIN)
        entries = _entries(agents) or {MAIN: {}}
        default = next((name for name, entry in entries.items() if entry.get("default")), None)
        default = default or (MAIN if MAIN in entries else next(iter(entries)))
        base = text_at(object_at(agents, "defaults"), "workspace")
        folders = {}
        for name, entry in entries.items():
            usual = _expanded(os.path.join(base, name) if base else f"{state}/workspace-{name}", home)
            # Among several agents, the default one may have been given a folder like the others'.
            if name == default and not (len(entries) > 1 and os.path.isfile(os.path.join(usual, AGENTS))):
                usual = base or environ.get("OPENCLAW_WORKSPACE_DIR") or os.path.join(state, "workspace")
            folders[name] = _expanded(text_at(entry, "workspace") or usual, home)
        return cls(folders, default)

    def file_for(self, record: Record, named: str | None = None) -> str:
        if not holds_everywhere(record):
            raise TargetError("it belongs to one project; apply it from there, or make it hold everywhere.")
        if not self._workspaces:
            raise TargetError("openclaw.json is not plain JSON; apply it with /reflect in OpenClaw.")
        if record["target"] == "agent":
            return pick(record, named or (None if record["agent"] else self._current), self._agents())
        workspace = self._workspace_of(record)
        if record["target"] == "skill":
            found = sorted(Path(workspace).glob("skills/*/SKILL.md"))
            return pick(record, named, [Candidate(str(path), (path.parent.name,)) for path in found])
        if named:
            return named_file(named, [workspace])
        return os.path.join(workspace, USER if record["target"] == "preference" else MEMORY)

    def instruction_files(self, record: Record) -> Sequence[str]:
        if not self._workspaces or not holds_everywhere(record):
            return []
        return [os.path.join(self._workspace_of(record), name) for name in (AGENTS, USER, MEMORY)]

    def startup_files(self) -> list[str]:
        """Returns the files of the current agent that can hold rules."""
        workspace = self._workspaces.get(self._current)
        names = (AGENTS, "SOUL.md", "TOOLS.md", USER, MEMORY)
        paths = [os.path.join(workspace, name) for name in names] if workspace else []
        return list(filter(os.path.isfile, paths))

    def _agents(self) -> list[Candidate]:
        """An agent called `coder` also answers to CoderAgent."""
        return [
            Candidate(os.path.join(folder, AGENTS), tuple({name, detect_agent_type(name)} - {GENERAL}))
            for name, folder in self._workspaces.items()
        ]

    def _workspace_of(self, record: Record) -> str:
        own = [os.path.dirname(agent.path) for agent in self._agents() if agent.is_called(record["agent"])]
        return own[0] if len(own) == 1 else self._workspaces[self._current]


def _entries(agents: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Older configurations have a list."""
    listed = {text_at(entry, "id"): entry for entry in agents.get("list") or []}
    entries = {**listed, **object_at(agents, "entries")}
    return {name: entry for name, entry in entries.items() if name and isinstance(entry, dict)}


def _expanded(path: str, home: str) -> str:
    return os.path.normpath(home + path[1:] if path[:1] == "~" else os.path.join(home, path))
