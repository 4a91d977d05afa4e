"""Claude Code's transcripts, and those of its subagents: what the user said, and what the agents did."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...context import Context
from ...guard.call import ToolCall
from ...guard.verdict import ASKING
from ...history.past import (
    HistoryError,
    LateResult,
    PastCall,
    Plan,
    Prompt,
    Step,
    Tally,
    UnseenWork,
    parts_of,
    text_of,
    time_of,
)
from ...history.session_files import Row, SessionFile, SessionFiles, files_under, parse_object
from ...text import files
from ...text.terms import digest
from ..payload import NO_USER, object_at, text_at
from ..tools import SPAWNING, read_call
from . import CHANNEL, calls, config_folder, is_program, knows_agents_md

_MOST_AT_ONCE = 100
# `planContent` marks the agent's own plan, which the host hands back to it as a prompt.
_NOT_THE_USERS = ("isSidechain", "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent")
_AGENTS_REPORT = re.compile(
    r"\s*<(teammate-message|agent-message|task-notification>.*<summary>Agent )", re.DOTALL
)


def history(context: Context, paths: Sequence[str]) -> ClaudeHistory:
    own = os.path.join(config_folder(context.environ, context.home), "projects")
    return ClaudeHistory(paths or [own], context.home)


def wrote(path: str) -> bool:
    """Its transcripts open with no mark of their own."""
    return path.endswith(".jsonl")


class ClaudeHistory(SessionFiles):
    name = "claude"
    title = "Claude Code"
    channel = CHANNEL

    def transcript(self, name: str) -> ClaudeTranscript:
        return ClaudeTranscript(name, self._home)


class ClaudeTranscript(SessionFile):
    SIGNS = (b'"message"', b'"queued_command"', b'"filename"', ASKING.encode())

    @property
    def is_automated(self) -> bool:
        return os.path.basename(self.name).startswith("agent-") and "subagents" in self.name.split(os.sep)

    @cached_property
    def agents(self) -> list[str]:
        with suppress(OSError):
            meta = parse_object(files.read(self.name.removesuffix(".jsonl") + ".meta.json"))
            if name := text_at(meta, "agentType"):
                return [name]
        return []

    @cached_property
    def has_subagents_on_record(self) -> bool:
        return self.is_automated or os.path.isdir(self._subagents_folder)

    @property
    def _subagents_folder(self) -> str:
        return os.path.join(self.name.removesuffix(".jsonl"), "subagents")

    def _reader(self, tally: Tally) -> _Reader:
        return _Reader(self, tally)

    def _subagents(self) -> Sequence[SessionFile]:
        found = []
        for path in files_under(self._subagents_folder):
            with suppress(HistoryError):
                found.append(ClaudeTranscript(path, self._home))
        return [transcript for transcript in found if transcript.is_automated]

    def _has_parent(self) -> bool:
        session = self.name.rpartition(f"{os.sep}subagents{os.sep}")[0]
        return self.is_automated and os.path.isfile(f"{session}.jsonl")

    def _folder_in(self, row: Row) -> object:
        return row.get("cwd")


class _Reader:
    """Gives a call once it has its result, and a reply once its turn has ended."""

    def __init__(self, transcript: ClaudeTranscript, tally: Tally) -> None:
        self._transcript = transcript
        self._tally = tally
        self._actor = os.path.basename(transcript.name) if transcript.is_automated else ""
        self._task: str | None = None
        self._unanswered: list[tuple[object, PastCall]] = []
        self._reply: tuple[Row, str] | None = None
        self._previous = ""
        self._feedback = ""
        self._command = ""  # The slash command that the user has just sent, until the agent answers.
        self._scheduled: object = None
        self._has_user = True

    def read(self, row: Row, position: int) -> Iterator[Step]:
        kind = row.get("type")
        content = object_at(row, "message").get("content")
        if kind == "attachment":
            yield from self._attached(row, position)
        elif kind == "system" and row.get("subtype") == "scheduled_task_fire":
            self._scheduled = row.get("prompt")
        elif kind not in ("user", "assistant"):
            # The host keeps adding kinds of rows for itself. A prompt would have a message and a time.
            if not isinstance(kind, str) or {"message", "timestamp"} <= row.keys():
                self._tally.unknown += 1
        elif not isinstance(content, (str, list)):
            self._tally.damaged += 1
        elif kind == "assistant":
            yield from self._from_agent(row, content)
        elif results := parts_of(content, "tool_result"):
            for result in results:
                yield from self._answered(row, result, position)
        else:
            yield from self._from_user(row, text_of(content), position)

    def finish(self) -> Iterator[Step]:
        yield from (past for _, past in self._unanswered)
        if self._reply:
            row, text = self._reply
            yield self._step(row, "", ToolCall(cwd=text_at(row, "cwd"), reply=text))
        self._unanswered = []
        self._reply = None

    def _from_agent(self, row: Row, content: object) -> Iterator[Step]:
        self._feedback = ""
        self._command = ""
        if row.get("isApiErrorMessage"):
            self._reply = None
        elif text := text_of(content):
            self._reply = row, text
            if not row.get("isSidechain"):
                self._previous = text
        for part in parts_of(content, "tool_use"):
            tool = text_at(part, "name")
            call = read_call(tool, tool, object_at(part, "input"), text_at(row, "cwd"))
            self._unanswered.append((part.get("id"), self._step(row, str(part.get("id")), call)))
            self._reply = None
        while len(self._unanswered) > _MOST_AT_ONCE:
            yield self._unanswered.pop(0)[1]

    def _answered(self, row: Row, result: Row, position: int) -> Iterator[Step]:
        text = text_of(result.get("content"))
        ids = [call_id for call_id, _ in self._unanswered]
        past = None
        if result.get("tool_use_id") in ids:
            _, past = self._unanswered.pop(ids.index(result.get("tool_use_id")))
            yield from self._finished(row, past, text, bool(result.get("is_error")))
            for question, answer in calls.answers_in(past.call.tool, text):
                prompt = self._prompt(row, answer, position, is_typed=False, is_answer=True)
                prompt.previous = question
                yield prompt
        if result.get("is_error") and not row.get("isSidechain"):
            feedback = text_at(row, "userFeedback") or calls.feedback_in(text)
            if feedback and feedback != self._feedback:  # One refusal is copied to each parallel call.
                self._feedback = feedback
                is_typed = self._has_user and not is_program(row.get("entrypoint"))
                refused = calls.describe_refused(past.call.tool, past.call.given) if past else ""
                yield self._prompt(
                    row, feedback, position, is_typed=is_typed, refused=refused, is_mid_turn=True
                )

    def _finished(self, row: Row, past: PastCall, text: str, is_error: bool) -> Iterator[Step]:
        call = past.call
        details = row.get("toolUseResult")
        given = call.given if isinstance(call.given, dict) else {}
        past.result = calls.result_of(call.tool, given, text, details, is_error)
        for edit in call.edits:
            if edit.old is None:
                edit.creates = text.startswith("File created")
                edit.old = text_at(details, "originalFile") or None
        yield past
        if call.tool == "ExitPlanMode" and text.startswith("User has approved your plan"):
            yield self._plan(row, text_at(details, "plan") or text)
        for handle, result in calls.polled(call.tool, text, details):
            yield LateResult(self._time(row), handle, result)
        is_unrecorded = call.tool in SPAWNING and not self._transcript.has_subagents_on_record
        if is_unrecorded or "rerun" in given:  # Some versions can repeat a command without its text.
            yield UnseenWork(self._time(row))

    def _from_user(self, row: Row, text: str, position: int) -> Iterator[Step]:
        is_scheduled = text == self._scheduled
        self._scheduled = None
        if row.get("isMeta"):
            if self._command and not text.startswith(("<", "[Image")):  # It is that command's text.
                yield self._plan(row, text, self._command)
            return
        if self._actor and self._task is None:
            self._task = text
        if text.startswith("[Request interrupted") or row.get("isCompactSummary"):
            self._reply = None
        yield from self.finish()
        if plan := text_at(row, "planContent"):
            yield self._plan(row, plan)
        if not is_scheduled:
            yield from self._said(row, text, position, is_mid_turn=False)

    def _attached(self, row: Row, position: int) -> Iterator[Step]:
        attachment = object_at(row, "attachment")
        if attachment.get("type") == "hook_system_message" and NO_USER in str(attachment):
            self._has_user = False
        if attachment.get("hookEvent") == "PreToolUse" and ASKING in text_at(attachment, "stdout"):
            for call_id, past in self._unanswered:
                past.had_dialog |= call_id == attachment.get("toolUseID")
        folder, name = os.path.split(text_at(attachment, "filename"))
        if attachment.get("type") == "file" and name.endswith(".md"):
            text = text_at(object_at(attachment, "content").get("file"), "content")
            yield Plan(self._time(row), text, self._transcript.project_at(folder), name)
        if attachment.get("type") == "queued_command":
            text = text_of(attachment.get("prompt"))
            yield from self._said({**row, **attachment}, text, position, is_mid_turn=True)

    def _said(self, row: Row, text: str, position: int, *, is_mid_turn: bool) -> Iterator[Step]:
        for handle, result in calls.notified(text):
            yield LateResult(self._time(row), handle, result)
        if text.startswith("<bash-input>"):  # The user ran a command of their own, perhaps the tests.
            yield UnseenWork(self._time(row), text.removeprefix("<bash-input>").partition("</bash-input>")[0])
        if _AGENTS_REPORT.match(text):
            if not self._transcript.has_subagents_on_record:
                yield UnseenWork(self._time(row))
        elif text and _is_from_driver(row) and not text.startswith("<task-notification>"):
            command = _command_in(text)
            self._command = command.partition(" ")[0]
            is_typed = "origin" in row or (self._has_user and not is_program(row.get("entrypoint")))
            yield self._prompt(
                row, command or text, position, is_typed=is_typed and not command, is_mid_turn=is_mid_turn
            )

    def _prompt(self, row: Row, text: str, position: int, **marks: Any) -> Prompt:
        key = digest(_identity_of(row) or f"{row.get('sessionId')} {position}", text)
        project = self._transcript.project_at(row.get("cwd"))
        return Prompt(key, position, self._time(row), text, CHANNEL, project, self._previous, **marks)

    def _plan(self, row: Row, text: str, name: str = "") -> Plan:
        return Plan(self._time(row), text, self._transcript.project_at(row.get("cwd")), name)

    def _step(self, row: Row, key: str, call: ToolCall) -> PastCall:
        call.past_branch = text_at(row, "gitBranch")
        project = self._transcript.project_at(row.get("cwd"))
        past = PastCall(f"{key} {_identity_of(row)}", self._time(row), call, project, actor=self._actor)
        if knows_agents_md(text_at(row, "version")) is False:
            past.unloaded = "AGENTS.md"
        if self._actor or row.get("isSidechain"):  # Older versions kept subagents' rows in the main file.
            past.agents = self._transcript.agents
            past.task = self._task or ""
        return past

    def _time(self, row: Row) -> float:
        return time_of(row.get("timestamp"), self._transcript.changed_at)


def _is_from_driver(row: Row) -> bool:
    """Older versions have none of these fields. There, `own_words` knows the host's text by its tags."""
    origin = row.get("origin")
    author = origin.get("kind") if isinstance(origin, dict) else origin
    if any(map(row.get, _NOT_THE_USERS)) or row.get("commandMode", "prompt") != "prompt":
        return False
    if author is not None:
        return bool(author == "human")
    return (
        row.get("promptSource") in (None, "typed", "queued", "sdk")
        and row.get("turnOrigin") in (None, "human", "sdk")
        # A prompt given with `-p` is "local" too, but has a source.
        and (row.get("rowSource") not in ("local", "harness") or "promptSource" in row)
    )


def _command_in(text: str) -> str:
    """Returns a slash command as it was typed, which is how a hook is given it."""
    parts = re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text) if text[:9] == "<command-" else []
    return " ".join(parts).strip()


def _identity_of(row: Row) -> str:
    """This survives being copied into a resumed or forked session."""
    return str(
        object_at(row, "forkedFrom").get("messageUuid") or row.get("uuid") or row.get("timestamp") or ""
    )
