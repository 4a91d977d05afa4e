"""OpenClaw's hooks, as the bridge hooks/openclaw.js passes them on.

A payload has the host's own two arguments to a hook, `event` and `ctx`, and the bridge returns a reply's
`result`. It adds a `remark` to a tool's result, and puts a `footer` below the agent's reply.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...capture import listener_news
from ...context import Message, Said
from ...deliver import preamble
from ...deliver.audience import Agent, detect_agent_type
from ...guard.call import CallResult
from ...guard.session import is_awaited
from ...store.records import GENERAL, MAIN
from ...store.sessions import Note, Session
from ...text.display import shorten
from ...text.redact import redact
from ..adapter import Adapter, Call, Command, Event, Outcome, Result, Start, TurnEnd
from ..payload import Json, object_at, objects_at, text_at
from . import (
    AGENTS,
    CHANNEL,
    MEMORY,
    USER,
    channel_of,
    is_group,
    is_scheduled,
    is_subagent,
    notices,
    owner_text,
    received_as,
    sender_of,
    task_in,
)
from .calls import WAS_ASKED, results_of, to_tool_call

_SHARING_THE_TOTAL = (AGENTS, "SOUL.md", "IDENTITY.md", USER, "BOOTSTRAP.md", MEMORY)
# These are the host's limits, past which it cuts a file or a question short.
_MOST_IN_USER = 4_000
_MOST_IN_ONE = 20_000
_MOST_IN_ALL = 60_000
_MOST_IN_QUESTION = 512
_LISTENER_SECONDS = 4
_SECONDS_BEFORE_A_CALL = 4.5  # The bridge ends this hook after six, and the call then runs unchecked.
_AGENTS_LAST_CHARS = 2000


class _Id(NamedTuple):
    id: str


class _Broken(NamedTuple):
    """A run broke a rule, and the owner has not been told yet."""

    run: str
    line: str


class _Owner(NamedTuple):
    channel: str
    sender: str


class _Sender(NamedTuple):
    is_owner: bool


_SENDER = Note("sender", _Sender)
_OWNER = Note("owner", _Owner)  # Others who write to the agent directly may share the session.
_GUEST = Note("guest", _Id)  # Who began the latest run, unless that was the owner.
_ORIGIN = Note("origin", _Id)  # A subagent's parent session, which may since have been reset.
_UNATTENDED_RUN = Note("unattended", _Id)
_SLASH_COMMAND = Note("command", _Id)
_BROKEN = Note("broken-rule", _Broken)


class Hooks(Adapter):
    answers_commands = True
    briefs_every_run = True
    speaks_at_turn_end = False

    def parse(self) -> Event | None:
        context = self.context
        self._event = object_at(self.payload, "event")
        self._ctx = object_at(self.payload, "ctx")
        self._settings = object_at(self.payload, "agent")
        self._entry = object_at(self.payload, "sessionEntry")
        self._key = text_at(self._ctx, "sessionKey")
        self._run = text_at(self._ctx, "runId")
        self._message = object_at(self._event, "message")
        self._agent_id = text_at(self._ctx, "agentId") or MAIN
        # An agent's workspace need not be the one that holds the store.
        workspace = text_at(self._ctx, "workspaceDir") or text_at(self._settings, "workspaceDir")
        self._workspace = workspace or context.workspace.root
        context.cwd = text_at(self._entry, "spawnedCwd") or self._workspace
        self.room = context.store.settings.budget
        self._in_group = is_group(text_at(self._ctx, "from")) or any(
            is_group(key) or text_at(entry, "chatType") in ("group", "channel")
            for key, entry in self._lineage()
        )
        self.agent = self._agent()
        context.may_listen = not self._in_group  # There, no notice can be shown.
        context.is_watched = False
        context.talk = [self._as_message(each) for each in objects_at(self._event, "talk")]
        self._join_session()
        self.agent = self.agent._replace(is_public=self._serves_a_guest() or self._in_group)
        parsers: dict[str, Callable[[], Event | None]] = {
            "message_received": self._received,
            "before_message_write": self._said,
            "before_prompt_build": self._start,
            "before_tool_call": self._call,
            "after_tool_call": Result,
            "before_agent_finalize": self._end,
            "command": self._command,
        }
        parser = parsers.get(self.text("hook"))
        return parser() if parser else None

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        session = self.context.session
        if isinstance(event, Start):
            is_for_others = self.agent.key or (self.agent.is_public and not self._in_group)
            text = preamble.joined(outcome.context, "" if is_for_others else notices.take_for_model(session))
            # The host puts the separator's last blank line between this and the prompt.
            return {"result": {"prependContext": text + preamble.SEPARATOR.rstrip("\n")}} if text else {}
        if isinstance(event, Command):
            if not event.refusal:
                notices.withdraw_offers(session)
            return {"result": {"text": notices.for_chat(outcome.reason)}}
        if isinstance(event, (Call, Result, TurnEnd)) and not self._in_group:
            news = [line for line in self.context.messages if not notices.is_fault(line)]
            notices.tell_owner(session, *(_OWNER.get(session) or _Owner(CHANNEL, "")), news)
        if isinstance(event, Call):
            return self._call_reply(event, outcome)
        if isinstance(event, Result):
            return {"remark": outcome.context} if outcome.context else {}
        if isinstance(event, TurnEnd):
            _BROKEN.take(session)  # A second pass may have made up for it.
            if outcome.notice:
                _BROKEN.set(session, _Broken(self._run, outcome.notice))
            return {"result": {"action": "revise", "reason": outcome.reason}} if outcome.decision else {}
        if isinstance(event, Said):
            self._hold_notices(outcome)
        elif outcome.context:
            notices.tell_model(session, outcome.context)
        return self._footer() if self.text("hook") == "reply_payload_sending" else {}

    def finished(self) -> Iterator[tuple[str, CallResult]]:
        """The bridge passes on the end of a call only if it was told to `follow` that call."""
        if self.text("hook") == "after_tool_call":
            result = object_at(self._event, "result")
            tool = text_at(self._event, "toolName")
            yield from results_of(tool, text_at(self._event, "toolCallId"), result, self._event.get("error"))

    def _lineage(self) -> list[tuple[str, Json]]:
        """Returns the key and the entry of this session, then of its parent, and so on."""
        lineage = [(self._key, self._entry)]
        for entry in [*objects_at(self.payload, "ancestors"), {}]:
            if parent := text_at(lineage[-1][1], "spawnedBy"):
                lineage.append((parent, entry))
        return lineage

    def _join_session(self) -> None:
        """A subagent's calls count with the session that it was spawned from."""
        context = self.context
        context.join(_session_id(self._key, self._entry))
        if self.agent.key:
            origin = _ORIGIN.get(context.session) or _Id(_session_id(*self._lineage()[-1]))
            _ORIGIN.set(context.session, origin)
            context.join(origin.id)

    def _agent(self) -> Agent:
        """OpenClaw has no agent types, but an id such as `coder` or a label such as "Debugger" names one."""
        key = self._key if is_subagent(self._key) or text_at(self._entry, "spawnedBy") else ""
        names = [name for name in (text_at(self._entry, "label"), self._agent_id) if name] if key else []
        if not key and self._agent_id != MAIN:
            names = [self._agent_id]
        types = [detect_agent_type(name, self.context.store.settings.agent_types) for name in names]
        return Agent(
            key,
            names,
            types=[kind for kind in types if kind != GENERAL],
            loads=self._loads_whole,
            label=f"subagent {redact(names[0])[:64]}" if key else "",
            compactions=str(self._entry.get("compactionCount") or 0),
        )

    def _serves_a_guest(self) -> bool:
        """A run's calls, its subagents and the runs that take their reports all serve whoever began it."""
        session = self.context.session
        is_scheduled_run = text_at(self._ctx, "trigger") != "user"
        is_report = not is_scheduled_run and object_at(self._ctx, "inputProvenance")
        if self.text("hook") == "before_prompt_build" and not is_report and not self.agent.key:
            sender = "" if is_scheduled_run else text_at(self._ctx, "senderId")
            is_guest = bool(sender) and self._is_guest(text_at(self._ctx, "channel"), sender)
            _GUEST.set(session, _Id(sender if is_guest else ""))
        return bool((_GUEST.get(session) or _Id("")).id)

    def _is_guest(self, channel: str, sender: str) -> bool:
        """A run is not told. Its message is, but may be written later, so the host's setting counts too."""
        listed = [str(each).split(":") for each in self.payload.get("owners") or ()]
        if any(parts[-1] == sender and parts[0] in (channel, sender) for parts in listed):
            return False
        known = _SENDER.get(self.context.session, f"{channel}-{sender}")
        return not known.is_owner if known else bool(listed)

    def _loads_whole(self, path: str) -> bool:
        """The host counts characters. Counting bytes errs on the safe side, where the rule is sent."""
        # Scheduled runs may be set to go without the files, which no hook is told.
        if text_at(self._ctx, "trigger") != "user" or is_scheduled(self._key):
            return False
        if self._settings.get("contextInjection", "always") != "always":
            return False
        given = [AGENTS]
        if not self.agent.key:
            given += [USER] if self._in_group else [USER, MEMORY]
        paths = {name: os.path.realpath(os.path.join(self._workspace, name)) for name in _SHARING_THE_TOTAL}
        name = next((name for name in given if paths[name] == os.path.realpath(path)), None)
        sizes = {each: os.path.getsize(file) for each, file in paths.items() if os.path.isfile(file)}
        limit: int = self._settings.get("bootstrapMaxChars", _MOST_IN_ONE)
        if name == USER:
            limit = min(limit, _MOST_IN_USER)
        total_limit: int = self._settings.get("bootstrapTotalMaxChars", _MOST_IN_ALL)
        return name is not None and sizes.get(name, 0) <= limit and sum(sizes.values()) <= total_limit

    def _notes_on(self, message_id: str) -> Session:
        """These lie apart from the session's notes, to outlast a reset and be pruned one by one."""
        return Session(self.context.store.layout, f"message-{message_id}-{self._key}")

    def _received(self) -> None:
        """By the time that a slash command is written, its body may stand in its place."""
        message_id = text_at(self._event, "messageId")
        _SLASH_COMMAND.set(self._notes_on(message_id), _Id(message_id))

    def _said(self) -> Said | None:
        """This hook sees every message, those typed mid-run too. The host writes most of them twice."""
        message = self._message
        if sender := sender_of(message):
            is_owner = object_at(message, "__openclaw").get("senderIsOwner") is True
            _SENDER.set(self.context.session, _Sender(is_owner), f"{channel_of(message)}-{sender}")
        text = owner_text(message, self._key)
        key = text_at(message, "idempotencyKey") or str(message.get("timestamp") or self.context.store.now())
        if not text or not self._notes_on(key).claim("heard"):
            return None
        self.context.channel = channel_of(message)
        is_command = _SLASH_COMMAND.get(self._notes_on(received_as(message))) is not None
        return Said(text, "user", is_expansion=is_command, can_wait=self.context.channel != CHANNEL)

    def _as_message(self, message: Json) -> Message:
        if message.get("role") != "assistant":
            return Message(False, owner_text(message, self._key))
        parts = objects_at(message, "content")
        text = "\n".join(text_at(part, "text") for part in parts if part.get("type") == "text")
        calls = [
            to_tool_call(text_at(part, "name"), object_at(part, "arguments"), self._workspace)
            for part in parts
            if part.get("type") == "toolCall"
        ]
        lines = [f"{call.tool}: {call.summary()[:_AGENTS_LAST_CHARS]}" for call in calls]
        return Message(True, (text or text_at(message, "content"))[-_AGENTS_LAST_CHARS:], lines)

    def _hold_notices(self, outcome: Outcome) -> None:
        session = self.context.session
        notices.tell_model(session, outcome.context)
        if not self._in_group:  # There /keep is refused, and a notice may quote another rule.
            owner = _Owner(channel_of(self._message), sender_of(self._message))
            _OWNER.set(session, owner)
            notices.tell_owner(session, *owner, [outcome.notice], offer=not outcome.context)
            notices.tell_owner(session, *owner, notices.due(self.context))

    def _start(self) -> Start:
        session = self.context.session
        by_person = text_at(self._ctx, "trigger") == "user" and not object_at(self._ctx, "inputProvenance")
        if not self.agent.key:
            if not by_person:  # A tool call is not told that its run is a heartbeat or a subagent's report.
                _UNATTENDED_RUN.set(session, _Id(self._run))
            broken = _BROKEN.get(session)  # It is still here if there was no chat reply to put it below.
            if broken and broken.run != self._run and _BROKEN.take(session) and not self._in_group:
                notices.tell_owner(session, CHANNEL, "", [broken.line])
        return Start("run", task_in(text_at(self._event, "prompt")), self._run, by_person)

    def _call(self) -> Call | None:
        tool = text_at(self._event, "toolName")
        # The `tool_call` wrapper, and `exec` in code mode, only call other tools. Each is checked by itself.
        if tool == "tool_call" or self._event.get("toolKind") == "code_mode_exec":
            return None
        context = self.context
        context.deadline = time.monotonic() + _SECONDS_BEFORE_A_CALL
        # In a run that no person started, the host would refuse in its own words, without the rule.
        is_unattended = _UNATTENDED_RUN.get(context.session) == _Id(self._run)
        self.can_ask = not (is_unattended or self.agent.key or is_scheduled(self._key))
        params = object_at(self._event, "params")
        call = to_tool_call(tool, params, context.cwd)
        return Call(text_at(self._event, "toolCallId"), call)

    def _call_reply(self, event: Call, outcome: Outcome) -> Json:
        if outcome.decision == "deny":
            reason = outcome.reason
            owner = _OWNER.get(self.context.session)
            if owner and owner.channel != CHANNEL and not self._in_group:
                notices.tell_owner(self.context.session, *owner, [outcome.notice], offer=True)
            else:  # There, a line that is held would come a turn late, or never.
                reason += f" Tell the user: {outcome.notice}"
            return {"result": {"block": True, "blockReason": reason}}
        reply: Json = {"remark": outcome.context} if outcome.context else {}
        if event.call.tool == "process" or is_awaited(self.context, event.id):
            reply["follow"] = True
        if outcome.decision == "ask":
            summary = shorten(redact(event.call.summary()[:2000]), 200)
            question = {
                "title": "Allow this call once?",
                "description": f"{summary}\n{outcome.reason}"[:_MOST_IN_QUESTION],
                "allowedDecisions": ["allow-once", "deny"],
                "timeoutReason": f"{outcome.context} The user did not answer, so it did not run.",
            }
            reply["result"] = {"requireApproval": question}
            reply["remark"] = f"{WAS_ASKED} {outcome.context}"
        return reply

    def _end(self) -> TurnEnd:
        """The host ignores `revise` once a run has used `exec` or written a file, and does not say so."""
        self._run = text_at(self._event, "runId") or self._run
        return TurnEnd(text_at(self._event, "lastAssistantMessage"), turn=self._run)

    def _footer(self) -> Json:
        if self._in_group:
            return {}
        session = self.context.session
        reader = _Owner(text_at(self._ctx, "channel"), text_at(self._ctx, "senderId"))
        if reader == _OWNER.get(session):
            notices.tell_owner(session, *reader, [listener_news(self.context, _LISTENER_SECONDS)], offer=True)
        lines = notices.take_for_owner(session, *reader)
        if broken := _BROKEN.take(session):
            lines.append(broken.line)
        return {"footer": notices.for_chat("\n".join(lines))} if lines else {}

    def _command(self) -> Command:
        context = self.context
        name = text_at(self._event, "name")
        refusal = ""
        if self._ctx.get("senderIsOwner") is not True:
            refusal = f"/{name} is for the owner only."
        elif self._in_group and name != "allow":
            refusal = f"/{name} shows your private notes, so it works only in a direct chat."
        context.channel = text_at(self._ctx, "channel") or CHANNEL
        given = object_at(self._event, "workspaces")
        folders = {agent: text_at(given, agent) for agent in given if text_at(given, agent)}
        targets = context.hosts["openclaw"].part("files").OpenClawTargets
        context.targets = targets({self._agent_id: self._workspace, **folders}, self._agent_id)
        return Command(name, text_at(self._ctx, "args"), "user", refusal=refusal)


def _session_id(key: str, entry: Json) -> str:
    """/new and /reset keep both the key and the host's session id. Only the starting time changes."""
    return f"{entry.get('sessionStartedAt') or entry.get('sessionId') or ''}-{key}"
