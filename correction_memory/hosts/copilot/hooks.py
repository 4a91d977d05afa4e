"""Copilot CLI's hooks. The words that name them are in hooks.json, beside this file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...context import Author, Said
from ...deliver.audience import Agent
from ...deliver.main_agent import forget_briefing, started_at
from ...deliver.subagents import Task
from ...guard.call import CallResult, ToolCall
from ...guard.session import awaited_commands
from ...project import find_project
from ...store.sessions import Note, Session
from ...text.terms import digest
from ..adapter import Adapter, Call, Command, Event, Outcome, Result, Spawn, Start, TurnEnd, read_prompt
from ..payload import NAME, NO_USER, Json, text_at
from . import CHANNEL, OUR_REASON, TRANSCRIPT, config_folder, has_other_client
from .calls import SPAWN, answer_in, result_of, shell_ended, to_tool_call
from .log import Log, follows_slash_command

_EXPANDED = "The user explicitly invoked the "
_OUR_SKILL = rf'(?s){_EXPANDED}"(/{NAME}:\w+)" skill\..*?\nTheir words:(.*)</skill-context>'
_NOT_TYPED = (OUR_REASON, "<system_notification>", "You have not yet marked the task as complete")
_MARKDOWN = r"`[^`\n]+`|([\\*_<\[&~])"


class _Text(NamedTuple):
    text: str


_SESSION = Note("session", _Text)  # Among a subagent's own notes: the id of the session that it is part of.
_AT_WORK = Note("at-work", _Text)
_TURN = Note("turn-began", _Text)
_SENT_BACK = Note("sent-back", _Text)  # Autopilot ends many turns for one prompt.
_TURN_ENDED = Note("turn-ended", _Text)


class Hooks(Adapter):
    answers_commands = True
    command_prefix = "$"  # It completes /keep to its own /keep-alive, and /allow to /allow-all.

    @classmethod
    def recognises(cls, payload: Json, environ: Mapping[str, str]) -> bool:
        return "COPILOT_CLI" in environ and "tool_use_id" not in payload

    def parse(self) -> Event | None:
        context = self.context
        self._join_session()
        context.channel = CHANNEL
        context.is_watched = True
        context.project = find_project(context.cwd, context.home, context.environ.get("COPILOT_PROJECT_DIR"))
        key = self.text("agent_id")
        self.agent = Agent(key, [self.text("agent_type")] if key else [])
        self._log = Log(context.transcript, context.session)
        if self.hook == "stop" or _TURN_ENDED.take(context.session) or awaited_commands(context):
            self._log.wait_for(self.text("timestamp"))
        self._news = self._log.news(from_now=self.hook == "session-start")
        if self._news.has_compacted:
            forget_briefing(context.session)
        if self.hook == "session-start":
            return Start("resume" if self.text("source") == "resume" else "new")
        if self.hook == "prompt":
            return None if key else self._prompt()
        if self.hook == "tool":
            return self._call()
        if self.hook == "subagent-start":
            _SESSION.set(Session(context.store.layout, key), _Text(context.session_id))
            _AT_WORK.set(context.session, _Text(key), key)
            return Spawn()
        return self._stop() if self.hook == "stop" else self._result()

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        if outcome.decision == "send_back":
            _SENT_BACK.set(self.context.session, _Text(""), self.agent.key)
            outcome = outcome._replace(reason=OUR_REASON + outcome.reason)
        reply = super().render(event, outcome)
        if outcome.decision == "answer":
            return {"handled": True, "responseContent": f"`````text\n{outcome.reason}\n`````"}
        if outcome.decision or isinstance(event, Call):
            return reply
        if isinstance(event, TurnEnd):
            _AT_WORK.take(self.context.session, self.agent.key)
        text = outcome.context
        if self.hook == "session-start" and self._author() != "user":
            text = f"{NO_USER}\n\n{text}".strip()
        return {"additionalContext": text} if text else {}

    @classmethod
    def showing(cls, message: str, reply: Json) -> list[Json]:
        """The host shows no `systemMessage`, but it does a line of progress, as Markdown."""
        escaped = re.sub(_MARKDOWN, lambda found: f"\\{found[1]}" if found[1] else found[0], message)
        return [{"type": "progress", "message": escaped}, reply]

    def finished(self) -> Iterator[tuple[str, CallResult]]:
        """The host fetches the output of a command that ended in the background, and fires no hook for it."""
        fetched = list(self._news.fetched)
        if self.text("prompt").startswith("<system_notification>"):
            fetched.append(self.text("prompt"))
        if self.text("tool_name").lower().startswith("read_"):
            fetched.append(self._output)
        yield from filter(None, map(shell_ended, fetched))
        if self.hook == "tool-result" and "error" in self.payload:
            yield self._call_id, CallResult("unfinished", self.text("error"))
        elif self.hook == "tool-result":
            yield self._call_id, result_of(self._tool_call, self._output)

    def overheard(self) -> Iterator[Said]:
        """A message that is typed while the agent works fires no hook, and nor does a refusal's feedback."""
        for text in self._news.feedback:
            yield Said(text, self._author(), refused="Tried a call")
        for text in self._news.typed:
            turn = _TURN.get(self.context.session) or _Text("")
            yield Said(text, self._author(), turn.text)

    def is_at_work(self, agent_key: str) -> bool:
        return _AT_WORK.get(self.context.session, agent_key) is not None

    def _join_session(self) -> None:
        """A subagent's payloads name only itself and its parent, which may be a subagent too."""
        context = self.context
        named = self.text("parent_agent_id", "session_id", "sessionId") or "unknown"
        context.join((_SESSION.get(Session(context.store.layout, named)) or _Text(named)).text)
        sessions = os.path.join(config_folder(context.environ, context.home), "session-state")
        context.transcript = os.path.join(sessions, os.path.basename(context.session_id), TRANSCRIPT)

    def _author(self) -> Author:
        context = self.context
        if any(host.shell_variable in context.environ for host in context.hosts.values()):
            return "other"
        return "driver" if has_other_client(context.transcript) else "user"

    def _prompt(self) -> Said | Command:
        prompt = self.text("prompt")
        if prompt.startswith(_NOT_TYPED) or prompt.strip() == self._log.stop_reason():
            return Said(prompt, "other")
        turn = self.text("timestamp")
        _TURN.set(self.context.session, _Text(turn))
        _SENT_BACK.take(self.context.session)
        skill = re.match(_OUR_SKILL, prompt)
        event = read_prompt(" ".join(skill.groups()) if skill else prompt, self._author(), turn)
        if isinstance(event, Command):
            return event
        config = config_folder(self.context.environ, self.context.home)
        return event._replace(
            is_expansion=prompt.startswith(_EXPANDED) or follows_slash_command(config, prompt)
        )

    def _call(self) -> Call:
        call = self._tool_call
        task = None
        if call.tool == SPAWN:
            task = Task(Agent(names=[text_at(call.given, "agent_type")]), text_at(call.given, "prompt"))
        return Call(self._call_id, call, task)

    def _result(self) -> Result | Start:
        if answer := answer_in(self._tool_call, self._output):
            return Result([Said(answer[1], self._author(), question=answer[0])])
        if not self.agent.key and started_at(self.context.session) is None:
            return Start("compact")
        return Result(failed_spawns=[self._call_id] if "error" in self.payload else [])

    def _stop(self) -> TurnEnd | None:
        if self.agent.key and self.text("hook_event_name") == "Stop":  # SubagentStop follows.
            return None
        _TURN_ENDED.set(self.context.session, _Text(self.agent.key))
        reply = self.text("last_assistant_message") if self.agent.key else self._log.last_reply()
        sent_back = _SENT_BACK.get(self.context.session, self.agent.key)
        return TurnEnd(reply, bool(self.payload.get("stop_hook_active") or sent_back))

    @property
    def _tool_call(self) -> ToolCall:
        return to_tool_call(self.text("tool_name"), self.payload.get("tool_input"), self.context.cwd)

    @property
    def _call_id(self) -> str:
        """No payload has one, so a result is joined to its call by what the call was."""
        given = json.dumps(self.payload.get("tool_input"), sort_keys=True)
        return digest(self.agent.key, self.text("tool_name"), given)

    @property
    def _output(self) -> str:
        return text_at(self.payload.get("tool_result"), "text_result_for_llm")
