"""Claude Code's hooks. The words that name them are in hooks/hooks.json."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from ...commands.reply import RECEIPT
from ...context import Said
from ...deliver.audience import Agent
from ...deliver.subagents import Task
from ...guard.call import CallResult
from ...project import find_project
from ...store.sessions import Note
from ..adapter import Adapter, Call, Command, Event, Outcome, Result, Spawn, Start, TurnEnd, read_prompt
from ..payload import NO_USER, Json, objects_at, text_at
from ..tools import SPAWNING, read_call
from . import CHANNEL, config_folder
from .calls import answers_in, describe_refused, feedback_in, results_in
from .observed import LoadedFiles, Observed

_SOURCES = {"compact": Start("compact"), "resume": Start("resume"), "fork": Start("fork")}
_DEFAULT_SUBAGENT = "general-purpose"
# Auto and plan mode refuse a call that a hook has changed. A host that names no mode predates them.
_MODES_THAT_ALLOW_REWRITING = ("default", "manual", "acceptEdits", "dontAsk", "bypassPermissions", "")
_NO_PASTES = "Nothing was kept: a paste does not count as your own words. Type the rule after /keep."
_BATCH = r"(?ms) cli chat say[^\n<]*(?:$|<<-? ?['\"]?(?P<end>\w+)[^\n]*\n(?P<text>.*?)^(?P=end)$)"


class _Handback(NamedTuple):
    """In auto mode a subagent ends by calling a tool, and cannot be sent back after that."""

    is_over: bool


_HANDBACK = Note("handback", _Handback)


class Hooks(Adapter):
    passive_tools = tuple(
        "Read Glob Grep WebFetch WebSearch ToolSearch TodoWrite TaskCreate TaskUpdate".split()
    )
    plain_tools = ("Bash", "Edit", "MultiEdit", "Write", *passive_tools)
    signs_of_work = ("user said:", " cli chat ")

    @classmethod
    def recognises(cls, payload: Json, environ: Mapping[str, str]) -> bool:
        """Cursor names its version in every payload, and VS Code and Copilot give the time."""
        signs = ("cursor_version", "conversation_id", "timestamp", "hookEventName")
        return payload.keys().isdisjoint(signs) and not text_at(payload, "hook_event_name")[:1].islower()

    def parse(self) -> Event | None:
        context = self.context
        context.join(self.text("session_id") or "unknown")
        context.channel = CHANNEL
        context.transcript = self.text("transcript_path")
        context.is_watched = context.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
        # `cwd` follows the agent into subfolders and worktrees, while CLAUDE_PROJECT_DIR stays put.
        start_folder = context.environ.get("CLAUDE_PROJECT_DIR")
        if folder := self.text("cwd") or start_folder:
            context.project = find_project(folder, context.home, start_folder)
        self._observed = Observed(context, self.payload)
        self._files = LoadedFiles(context)
        self.agent = self._agent(self.text("agent_id"), self.text("agent_type"))
        if self.hook == "session-start":
            self._observed.mark_agents_shell()
            if self._observed.session_author() != "user":
                context.messages.append(NO_USER)
            return _SOURCES.get(self.text("source"), Start("new"))
        if self.hook == "subagent-start":
            self.agent = self._agent(self.text("agent_id"), self.text("agent_type") or _DEFAULT_SUBAGENT)
            return Spawn(self.text("prompt_id"))
        if self.hook == "prompt":
            return self._prompt()
        if self.hook == "tool":
            return self._call()
        if self.hook in ("tool-result", "tool-batch"):
            return self._result()
        return self._stop() if self.hook == "stop" else None

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        if isinstance(event, TurnEnd) and self.hook == "tool":
            outcome = self._after_handback(outcome)
        is_first_briefing = isinstance(event, Start) and event.source in ("new", "compact")
        if outcome.context and not self.agent.key and not is_first_briefing:
            self._observed.watch_for_rewinds()
        return super().render(event, outcome)

    def finished(self) -> list[tuple[str, CallResult]]:
        return results_in(self.payload)

    def is_at_work(self, agent_key: str) -> bool:
        tasks = objects_at(self.payload, "background_tasks")
        return any(task.get("id") == agent_key and task.get("status") == "running" for task in tasks)

    def has_rewound(self) -> bool:
        return self._observed.has_rewound()

    def adds_on_read(self, path: str) -> bool:
        return self.text("tool_name") == "Read" and self._files.on_read(path)

    def _agent(self, key: str, name: str) -> Agent:
        """The main agent has a name too, if it was started with `--agent`."""
        return Agent(
            key,
            [name] if name else [],
            call_id=self._observed.spawning_call(key) if key else "",
            loads=partial(self._files.at_start, name),
            follows_imports=True,
        )

    def _prompt(self) -> Said | Command:
        prompt = self.text("prompt")
        event = read_prompt(prompt, self._observed.prompt_author(), self.text("prompt_id"))
        if isinstance(event, Said):
            return event
        if not prompt.startswith("/") or (
            prompt.startswith(f"/{event.name}") and self._user_has_own(event.name)
        ):
            return Said(prompt, event.author, event.turn)
        is_pasted = event.name == "keep" and "<pasted_content" in event.words
        return event._replace(refusal=_NO_PASTES) if is_pasted else event

    def _user_has_own(self, command: str) -> bool:
        """A command of the user's own wins the plain name."""
        context = self.context
        homes = [config_folder(context.environ, context.home)]
        if context.project:
            homes.append(os.path.join(context.project.checkout, ".claude"))
        places = (("commands", f"{command}.md"), ("skills", command, "SKILL.md"))
        return any(os.path.isfile(os.path.join(home, *place)) for home in homes for place in places)

    def _call(self) -> Call | TurnEnd | None:
        tool = self.text("tool_name")
        given = self.payload.get("tool_input")
        if not isinstance(given, dict):
            return None
        if tool == "SubagentHandback":
            was_sent_back = _HANDBACK.get(self.context.session, self.agent.key) is not None
            return TurnEnd(text_at(given, "message"), was_sent_back)
        if tool in ("CronCreate", "ScheduleWakeup"):
            self._observed.note_scheduled([text_at(given, "prompt")], durable=bool(given.get("durable")))
        task = None
        if tool in SPAWNING and isinstance(given.get("prompt"), str):
            agent = self._agent("", text_at(given, "subagent_type") or _DEFAULT_SUBAGENT)
            may_rewrite = self.text("permission_mode") in _MODES_THAT_ALLOW_REWRITING
            task = Task(agent, given["prompt"], self.text("prompt_id"), may_rewrite)
        return Call(self.text("tool_use_id"), read_call(tool, tool, given, self.context.cwd), task)

    def _after_handback(self, outcome: Outcome) -> Outcome:
        session = self.context.session
        _HANDBACK.set(session, _Handback(is_over=not outcome.decision), self.agent.key)
        # Unless that is on record, it could be sent back for ever.
        if outcome.decision and _HANDBACK.get(session, self.agent.key):
            return outcome._replace(decision="deny")
        return Outcome()

    def _result(self) -> Result:
        """This is the only hook that is given the user's feedback on a refused call."""
        said: dict[str, Said] = {}
        failed_spawns = []
        batches = []
        for made in objects_at(self.payload, "tool_calls"):
            response = made.get("tool_response")
            if made.get("tool_name") in SPAWNING and "agentId" not in str(response):
                failed_spawns.append(text_at(made, "tool_use_id"))
            command = text_at(made.get("tool_input"), "command")
            if " cli chat " in command and RECEIPT in str(response):  # A refused call has no receipt.
                batches += [batch["text"] or "" for batch in re.finditer(_BATCH, command)]
            for each in self._said_in(made):  # One refusal is copied to each parallel call.
                said.setdefault(each.question + each.text, each)
        return Result(list(said.values()), failed_spawns, batches, self.text("prompt_id"))

    def _said_in(self, made: Json) -> Iterator[Said]:
        response = made.get("tool_response")
        if feedback := feedback_in(response):
            refused = describe_refused(made.get("tool_name"), made.get("tool_input"))
            subagent = self.text("agent_type") if self.agent.key else ""
            yield Said(feedback, self._observed.session_author(), refused=refused, subagent=subagent)
        for question, answer in answers_in(text_at(made, "tool_name"), response):
            yield Said(answer, self._observed.session_author(), question=question)

    def _stop(self) -> TurnEnd | None:
        self._observed.note_scheduled(
            [text_at(t, "prompt") for t in objects_at(self.payload, "session_crons")]
        )
        if self.agent.key:
            handback = _HANDBACK.take(self.context.session, self.agent.key)
            # A subagent with no type is the host's own, as when it compacts.
            if not self.agent.names or (handback and handback.is_over):
                return None
        return TurnEnd(self.text("last_assistant_message"), bool(self.payload.get("stop_hook_active")))
