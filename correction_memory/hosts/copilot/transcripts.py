"""Copilot CLI's transcripts: one file for a session and all its subagents."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...context import Context
from ...guard.call import CallResult, ToolCall
from ...guard.verdict import ASKING
from ...history.past import LateResult, PastCall, Prompt, Step, Tally, time_of
from ...history.session_files import Row, SessionFile, SessionFiles, first_row
from ...text.terms import digest
from ..payload import NO_USER, object_at, rows_in, text_at
from . import CHANNEL, OUR_REASON, TRANSCRIPT, config_folder, has_other_client
from .calls import answer_in, result_of, shell_ended, to_tool_call

_OPENING_BYTES = 256 << 10


def history(context: Context, paths: Sequence[str]) -> CopilotHistory | None:
    config = config_folder(context.environ, context.home)
    own = glob.glob(os.path.join(glob.escape(config), "session-state", "*", TRANSCRIPT))
    return CopilotHistory(paths or own, context.home) if paths or os.path.isdir(config) else None


def wrote(path: str) -> bool:
    return first_row(path).get("type") == "session.start"


class CopilotHistory(SessionFiles):
    name = "copilot"
    title = "Copilot CLI"
    channel = CHANNEL

    def transcript(self, name: str) -> CopilotTranscript:
        return CopilotTranscript(name, self._home)


class CopilotTranscript(SessionFile):
    SIGNS = (b'"session.', b'.message"', b'"tool.execution_', b'"subagent.started"', ASKING.encode())

    @property
    def is_automated(self) -> bool:
        return self._has_no_user

    @cached_property
    def _has_no_user(self) -> bool:
        rows = rows_in(self.name, 0, _OPENING_BYTES, NO_USER.encode())
        return has_other_client(self.name) or any(row.get("type") == "hook.end" for row in rows)

    def _reader(self, tally: Tally) -> _Reader:
        return _Reader(self, tally)

    def _folder_in(self, row: Row) -> object:
        return object_at(object_at(row, "data"), "context").get("cwd")


class _Reader:
    def __init__(self, transcript: CopilotTranscript, tally: Tally) -> None:
        self._transcript = transcript
        self._tally = tally
        self._place = object_at(object_at(first_row(transcript.name), "data"), "context")
        self._previous = ""
        self._running: dict[str, PastCall] = {}
        self._subagents: dict[str, tuple[str, str]] = {}  # Each one's type and task, by its id.

    def read(self, row: Row, position: int) -> Iterator[Step]:
        kind = row.get("type")
        data = object_at(row, "data")
        if "data" not in row:
            self._tally.unknown += 1
        elif kind in ("session.resume", "session.context_changed"):
            self._place = object_at(data, "context") or data
        elif kind == "subagent.started":
            spawn = self._running.get(text_at(data, "toolCallId"))
            task = text_at(spawn.call.given, "prompt") if spawn else ""
            self._subagents[text_at(row, "agentId")] = (text_at(data, "agentType", "agentName"), task)
        elif kind == "tool.execution_start":
            call = to_tool_call(text_at(data, "toolName"), data.get("arguments"), text_at(self._place, "cwd"))
            self._running[text_at(data, "toolCallId")] = self._step(row, call)
        elif ASKING in text_at(request := data.get("permissionRequest"), "hookMessage"):
            if past := self._running.get(text_at(request, "toolCallId")):
                past.had_dialog = True
        elif kind == "tool.execution_complete" and text_at(data, "toolCallId") in self._running:
            yield from self._complete(row, position)
        elif kind == "assistant.message" and (text := text_at(data, "content")):
            if not row.get("agentId"):
                self._previous = text
            if not data.get("toolRequests"):
                yield self._step(row, ToolCall(cwd=text_at(self._place, "cwd"), reply=text))
        elif kind == "user.message" and not row.get("agentId") and not data.get("source"):
            yield from self._message(row, position)

    def finish(self) -> Iterator[Step]:
        yield from self._running.values()

    def _message(self, row: Row, position: int) -> Iterator[Prompt]:
        """A message that was `queued` may be the reason for which a hook sent the agent back."""
        text = text_at(row["data"], "content")
        if text and not text.startswith(OUR_REASON):
            prompt = self._prompt(row, position, text)
            prompt.is_typed = not self._transcript.is_automated and row["data"].get("delivery") != "queued"
            prompt.is_mid_turn = row["data"].get("delivery") == "steering"
            yield prompt

    def _complete(self, row: Row, position: int) -> Iterator[Step]:
        data = row["data"]
        past = self._running.pop(data["toolCallId"])
        text = text_at(data.get("result"), "content")
        if data.get("success"):
            past.result = result_of(past.call, text)
        elif text_at(data.get("error"), "code") in ("denied", "rejected"):
            past.result = CallResult("refused", text_at(data["error"], "message"))
        yield past
        if past.call.tool.startswith("read_") and (ended := shell_ended(text)):
            yield LateResult(self._time(row), *ended)
        if answer := answer_in(past.call, text):
            prompt = self._prompt(row, position, answer[1])
            prompt.previous = answer[0]
            prompt.is_typed = False
            prompt.is_answer = True
            yield prompt

    def _prompt(self, row: Row, position: int, text: str) -> Prompt:
        project = self._transcript.project_at(self._place.get("cwd"))
        key = digest(text_at(row, "id"), text)
        return Prompt(key, position, self._time(row), text, CHANNEL, project, self._previous)

    def _step(self, row: Row, call: ToolCall) -> PastCall:
        call.past_branch = text_at(self._place, "branch")
        past = PastCall(text_at(row, "id"), self._time(row), call, self._transcript.project_at(call.cwd))
        if actor := text_at(row, "agentId"):
            name, past.task = self._subagents.get(actor, ("", ""))
            past.agents = [name] if name else []
            past.actor = actor
        return past

    def _time(self, row: Row) -> float:
        return time_of(row.get("timestamp"), self._transcript.changed_at)
