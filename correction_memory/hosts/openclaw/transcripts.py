"""OpenClaw's past sessions, through its own commands. Its database holds credentials: never open it."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from ...context import Context
from ...guard.call import CallResult, ToolCall
from ...history.past import Cursor, HistoryError, LateResult, PastCall, Prompt, Step, Tally, parts_of, time_of
from ...history.session_files import first_row
from ...programs import ProgramFailed, run_for_json
from ...text.terms import digest
from ...workspace import openclaw_workspace
from ..payload import object_at, text_at
from . import CHANNEL, channel_of, is_scheduled, is_subagent, owner_text, task_in, text_of
from .calls import WAS_ASKED, results_of, to_tool_call

Message = dict[str, Any]

_PAGE = 1000  # The most that the Gateway allows. Each call takes seconds, whatever its size.
_LONGEST_TEXT = 100_000
_CALL_SECONDS = 90
_GATEWAY_MILLISECONDS = "60000"  # A busy Gateway overruns the default of ten seconds.


def history(context: Context, paths: Sequence[str]) -> OpenClawHistory | None:
    if paths:
        raise HistoryError(
            f"{paths[0]} is OpenClaw's, whose sessions are read through its Gateway: "
            "run `correction-memory scan` with no path."
        )
    program = shutil.which("openclaw")
    return OpenClawHistory(program, context.home) if program else None


class OpenClawHistory:
    name = "openclaw"
    title = "OpenClaw"
    channel = CHANNEL
    is_slow = True

    def __init__(self, program: str, home: str) -> None:
        self._program = program
        self.home = home
        self.workspace = openclaw_workspace(os.environ, home) or home
        self._gateway_failure: HistoryError | None = None

    def transcripts(self) -> list[OpenClawTranscript]:
        rows = self._ask("sessions", "--all-agents", "--limit", "all").get("sessions")
        found = [
            OpenClawTranscript(self, row)
            for row in (rows if isinstance(rows, list) else [])
            if isinstance(row, dict) and isinstance(row.get("key"), str)
        ]
        return sorted(found, key=lambda transcript: -transcript.changed_at)

    def transcript(self, name: str) -> OpenClawTranscript:
        return OpenClawTranscript(self, {"key": name})

    def page(self, session_key: str, offset: int) -> dict[str, Any]:
        """Returns messages in the order of time, ending `offset` before the newest."""
        if self._gateway_failure:
            raise self._gateway_failure
        wanted = {"sessionKey": session_key, "limit": _PAGE, "maxChars": _LONGEST_TEXT}
        params = json.dumps({**wanted, "offset": offset} if offset else wanted)
        return self._ask(
            "gateway", "call", "chat.history", "--params", params, "--timeout", _GATEWAY_MILLISECONDS
        )

    def _ask(self, *arguments: str) -> dict[str, Any]:
        try:
            answer = run_for_json(self._program, *arguments, "--json", cwd=self.home, timeout=_CALL_SECONDS)
        except ProgramFailed as failure:
            error = HistoryError(f"{failure}.")
            if _is_unreachable(failure):  # So every other session would fail too, seconds at a time.
                self._gateway_failure = error = HistoryError(
                    "OpenClaw's Gateway does not answer; start it with `openclaw gateway start`."
                )
            raise error from None
        if not isinstance(answer, dict):
            raise HistoryError(f"`openclaw {arguments[0]}` gave an answer that this version cannot read.")
        return answer


class OpenClawTranscript:
    """A position is the time of a message, in milliseconds."""

    size = 0

    def __init__(self, history: OpenClawHistory, row: dict[str, Any]) -> None:
        self._history = history
        self.name: str = row["key"]
        self.changed_at = time_of(row.get("updatedAt"), float("inf"))
        self.version = f"{row.get('sessionId')}-{row['updatedAt']}" if row.get("updatedAt") else ""
        self.is_automated = is_subagent(self.name) or is_scheduled(self.name)
        self._agents = [name for name in (row.get("label"), row.get("agentId")) if isinstance(name, str)]

    def prompts(self, cursor: Cursor, tally: Tally) -> Iterator[Prompt | None]:
        found: list[Prompt] = []
        for page in self._pages(tally):
            found = [*self._prompts_in(page), *found]
            if page and _milliseconds(page[0]) < max(cursor.position, cursor.since * 1000):
                break
            yield None
        for prompt in [prompt for prompt in found if prompt.position >= cursor.position]:
            cursor.position = prompt.position
            yield prompt

    def steps(self) -> Iterator[Step | None]:
        messages: list[Message] = []
        for page in self._pages(Tally()):
            messages[:0] = page
            yield None
        first_words = next((text_of(m) for m in messages if m.get("role") == "user"), "")
        task = task_in(first_words) if is_subagent(self.name) else None
        results = {str(m.get("toolCallId")): m for m in messages if m.get("role") == "toolResult"}
        for message in messages:
            yield from self._prompts_in([message])
            if message.get("role") == "assistant":
                yield from self._calls_in(message, task, results)

    def _pages(self, tally: Tally) -> Iterator[list[Message]]:
        """Gives the pages from the newest to the oldest."""
        offset = 0
        while True:
            answer = self._history.page(self.name, offset)
            if not isinstance(messages := answer.get("messages"), list):
                raise HistoryError(f"OpenClaw listed no messages for the session {self.name}.")
            readable = [message for message in messages if isinstance(message, dict)]
            tally.damaged += len(messages) - len(readable)
            yield readable
            following = answer.get("nextOffset")
            if not answer.get("hasMore") or not isinstance(following, int) or following <= offset:
                return
            offset = following

    def _prompts_in(self, page: list[Message]) -> Iterator[Prompt]:
        previous = ""
        for message in page:
            if message.get("role") == "assistant":
                previous = text_of(message) or previous
            elif text := owner_text(message, self.name):
                position = _milliseconds(message)
                key = digest(str(message.get("idempotencyKey") or position), text)
                yield Prompt(key, position, position / 1000, text, channel_of(message), None, previous)

    def _calls_in(self, message: Message, task: str | None, results: dict[str, Message]) -> Iterator[Step]:
        at = _milliseconds(message) / 1000
        workspace = self._history.workspace
        parts = parts_of(message.get("content"), "toolCall")
        for part in parts:
            tool = text_at(part, "name")
            params = object_at(part, "arguments")
            if tool == "tool_call":  # Most tools are reached through this one.
                tool = text_at(params, "id")
                params = object_at(params, "args")
            call = to_tool_call(tool, params, workspace)
            past = PastCall(f"{part.get('id')} {at}", at, call, None, self._agents, task)
            late: list[tuple[str, CallResult]] = []
            if answer := results.get(str(part.get("id"))):
                whole = {**answer, "text": text_of(answer)}
                (_, past.result), *late = results_of(tool, "", whole, answer.get("isError"))
                past.had_dialog = WAS_ASKED in text_of(answer)
            yield past
            yield from (LateResult(at, handle, result) for handle, result in late)
        if not parts and (reply := text_of(message)):
            yield PastCall(
                f"{self.name} {at}", at, ToolCall(cwd=workspace, reply=reply), None, self._agents, task
            )


def wrote(path: str) -> bool:
    """Whether the file is its database, or a session's events as an export or an older version has them."""
    if os.path.basename(path) == "openclaw-agent.sqlite":
        return True
    row = first_row(path)
    return row.get("type") in ("session", "message") and "id" in row and "timestamp" in row


def _milliseconds(message: Message) -> int:
    return round(time_of(message.get("timestamp"), 0) * 1000)


def _is_unreachable(failure: ProgramFailed) -> bool:
    signs = ("gateway_transport_error", "ECONNREFUSED", "gateway closed", "not reachable", "no answer in")
    return any(sign in failure.output or sign in failure.reason for sign in signs)
