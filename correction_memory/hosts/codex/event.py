"""What every Codex hook payload tells us: the session, the agent, and whether a person is there."""

from __future__ import annotations

from typing import Any

from ...context import Context
from ...deliver import preamble
from ...deliver.audience import Audience, subagent_names
from ...deliver.main_agent import PathRules
from ...guard.session import Actor
from ...project import find_project
from ...store.blocks import read_text
from ...store.records import GENERAL, MAIN
from ..payload import text_at
from .folders import CHANNEL
from .thread import Thread

RESUMED = "resumed"
_START_FOLDER = "start-folder"


class Event:
    def __init__(self, context: Context, payload: dict[str, Any]) -> None:
        self.context = context
        self.payload = payload
        self.agent_id = self.text("agent_id")
        self.thread = Thread(self.text("agent_transcript_path") or self.text("transcript_path"))
        context.join(self.text("session_id") or "unknown")
        context.channel = CHANNEL
        # A call's `cwd` is its own working directory, which may be outside the project.
        if "source" in payload or "prompt" in payload:
            context.session.set(_START_FOLDER, {"path": context.cwd})
        start = text_at(context.session.get(_START_FOLDER), "path")
        context.project = find_project(context.cwd, context.home, start)

    def text(self, key: str) -> str:
        return text_at(self.payload, key)

    @property
    def is_watched(self) -> bool:
        """`codex exec` shows nothing that a hook says to the user."""
        return self.thread.facts.get("source") != "exec"

    @property
    def is_surely_watched(self) -> bool:
        """The transcript says only how a thread began, and any client may resume it."""
        return bool(self.thread.facts) and self.is_watched and not self.context.session.get(RESUMED)

    def has_user(self) -> bool:
        if self.agent_id or self.thread.is_a_programs:
            return False
        session_id = self.text("session_id")
        is_nested = self.context.environ.get("CODEX_SESSION_ID", session_id) != session_id
        return self.thread.facts.get("source") == "cli" or not (is_nested or self.context.is_under_other_host)

    def actor(self) -> Actor:
        return Actor(self.audience, lambda: self.audience().names[0], self.agent_id)

    def audience(self) -> Audience:

        names = [MAIN]
        if self.agent_id:
            spawn = self.context.session.get(f"agent-{self.agent_id}") or {}
            role = self.text("agent_type") if self.text("agent_type") != "default" else ""
            detected = spawn.get("detected", GENERAL)
            names = subagent_names(self.context.store.settings, [spawn.get("name"), role], detected)
        return Audience(names, self.context.project, loads=self._loads)

    def heir(self) -> Audience:
        """The audience of a fork or a subagent, which has the rules that its parent was told."""

        audience, inherited = self.audience(), preamble.wordings_in(self.thread.hook_context())
        for rule in self.context.store.index().rules() if inherited - {""} else ():
            if preamble.is_among(rule, inherited):
                audience.has.add(rule["id"])
                if rule["paths"]:
                    PathRules(self.context.session, self.agent_id or MAIN).claim(rule)
        return audience

    def _loads(self, path: str) -> bool:
        """The host cuts a long file, and settings can leave one out, so only the transcript can tell."""

        text = read_text(path).strip()
        return bool(text) and text in self.thread.opening_text().replace("\r\n", "\n")
