"""Codex's hooks. The words that name them are in hooks.json, beside this file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...context import Author, Said
from ...deliver.audience import Agent
from ...deliver.subagents import Task
from ...guard.call import CallResult
from ...guard.session import awaited_commands, is_awaited
from ...project import find_project
from ...store.blocks import read_text
from ...store.sessions import Note
from ..adapter import Adapter, Call, Event, Outcome, Result, Spawn, Start, TurnEnd, read_prompt
from ..payload import NO_USER, Json, text_at
from . import CHANNEL
from .calls import DIALOG, SPAWN, answers_in, result_of, to_tool_call
from .thread import Thread, request_in

_SOURCES = {"resume": Start("continue"), "fork": Start("fork"), "compact": Start("compact")}


class _Path(NamedTuple):
    path: str


_START_FOLDER = Note("start-folder", _Path)
_RESUMED_IN = Note("resumed-in", _Path)
_TRANSCRIPT = Note("transcript", _Path)  # A subagent's.


class Hooks(Adapter):
    can_ask = False  # Codex takes an `ask` for a fault of the hook, and runs the call.
    answers_commands = True
    command_prefix = "$"  # A plugin can add no slash command, so ours are skills.
    plain_tools = ("Bash", "apply_patch")

    def parse(self) -> Event | None:
        context = self.context
        context.join(self.text("session_id") or "unknown")
        context.channel = CHANNEL
        context.transcript = self.text("agent_transcript_path") or self.text("transcript_path")
        self._thread = Thread(context.transcript)
        context.is_watched = self._thread.facts.get("source") != "exec"
        # A call's `cwd` is its own working directory, which may be outside the project.
        if self.hook in ("session-start", "prompt"):
            _START_FOLDER.set(context.session, _Path(context.cwd))
        start = _START_FOLDER.get(context.session)
        context.project = find_project(context.cwd, context.home, start.path if start else None)
        self.agent = self._agent()
        if self.hook == "session-start":
            if self.text("source") == "resume":
                _RESUMED_IN.set(context.session, _Path(context.cwd))
            return _SOURCES.get(self.text("source"), Start("new"))
        if self.hook == "prompt":
            prompt = request_in(self.text("prompt"))
            return None if self.agent.key else read_prompt(prompt, self._author(), self.text("turn_id"))
        if self.hook == "tool":
            return self._call()
        if self.hook == "subagent-start":
            _TRANSCRIPT.set(context.session, _Path(context.transcript), self.agent.key)
            return Spawn()
        if self.hook == "stop":
            return TurnEnd(self.text("last_assistant_message"), bool(self.payload.get("stop_hook_active")))
        if self.text("tool_name") == DIALOG:
            answers = answers_in(self.payload.get("tool_input"), self.text("tool_response"))
            return Result([Said(answer, self._author(), question=question) for question, answer in answers])
        return Result()

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        if isinstance(event, Start) and self._author() != "user":  # The transcript keeps no notice.
            outcome = outcome._replace(context=f"{NO_USER}\n\n{outcome.context}".strip())
        return super().render(event, outcome)

    def finished(self) -> Iterator[tuple[str, CallResult]]:
        """Only the transcript has an exit status. No hook fires for a command that ends unpolled."""
        reported = self.text("tool_use_id") if self.hook == "tool-result" else ""
        if reported and is_awaited(self.context, reported):
            yield reported, result_of(self._thread.finished_item(reported), self.text("tool_response"))
        for call_id in awaited_commands(self.context):
            if item := self._thread.finished_item(call_id):
                yield call_id, result_of(item)

    def inherited(self) -> str:
        return self._thread.hook_context()

    def is_at_work(self, agent_key: str) -> bool:
        transcript = _TRANSCRIPT.get(self.context.session, agent_key)
        return bool(transcript and Thread(transcript.path).is_at_work())

    def is_surely_watched(self) -> bool:
        """The transcript says only how a thread began, and any client may resume it."""
        is_resumed = _RESUMED_IN.get(self.context.session) is not None
        return bool(self._thread.facts) and self.context.is_watched and not is_resumed

    def _agent(self) -> Agent:
        """A subagent goes by its task's name, which also ties it to the call that spawned it."""
        key = self.text("agent_id")
        names = [text_at(self._thread.facts, "agent_path").rpartition("/")[2]] if key else []
        if key and self.text("agent_type") not in ("", "default"):
            names.append(self.text("agent_type"))
        return Agent(key, names, loads=self._loads)

    def _loads(self, path: str) -> bool:
        """The host cuts a long file, and settings can leave one out, so only the transcript can tell."""
        text = read_text(path).strip()
        return bool(text) and text in self._thread.opening_text().replace("\r\n", "\n")

    def _author(self) -> Author:
        facts = self._thread.facts
        session_id = self.text("session_id")
        is_nested = self.context.environ.get("CODEX_SESSION_ID", session_id) != session_id
        if facts.get("source") != "cli" and (is_nested or self.context.is_under_other_host):
            return "other"
        if not self._thread.is_a_programs:
            return "user"
        is_an_agents = facts.get("source") == "mcp" or not isinstance(facts.get("source", ""), str)
        return "other" if is_an_agents or facts.get("thread_source") not in (None, "user") else "driver"

    def _call(self) -> Call:
        given = self.payload.get("tool_input")
        call = to_tool_call(self.text("tool_name"), given, self.context.cwd)
        task = None
        if call.tool == SPAWN:  # The message may be encrypted, which leaves the name.
            name = text_at(given, "task_name")
            task = Task(Agent(names=[name]), f"{name.replace('_', ' ')}\n{text_at(given, 'message')}")
        return Call(self.text("tool_use_id"), call, task=task)
