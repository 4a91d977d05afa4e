"""Codex's transcripts: a file for each thread, a subagent's included."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import urlparse
from urllib.request import url2pathname

from ...context import Context
from ...guard.call import Edit, ToolCall, sides_of
from ...guard.places import branch_after
from ...history.past import PastCall, Prompt, Step, Tally, time_of
from ...history.session_files import Row, SessionFile, SessionFiles
from ...text.terms import digest
from ..payload import NO_USER, object_at, text_at
from . import CHANNEL, config_folder
from .calls import SPAWN, result_of, to_tool_call
from .thread import Thread, item_in, text_in


def history(context: Context, paths: Sequence[str]) -> CodexHistory | None:
    config = config_folder(context.environ, context.home)
    own = [os.path.join(config, name) for name in ("sessions", "archived_sessions")]
    return CodexHistory(paths or own, context.home) if paths or os.path.isdir(config) else None


def wrote(path: str) -> bool:
    return bool(Thread(path).facts)


class CodexHistory(SessionFiles):
    name = "codex"
    title = "Codex"
    channel = CHANNEL

    def transcript(self, name: str) -> CodexTranscript:
        return CodexTranscript(name, self._home, self)

    @cached_property
    def sessions(self) -> dict[str, list[CodexTranscript]]:
        """Maps each session's id to its threads."""
        found = defaultdict(list)
        for transcript in self.transcripts():
            assert isinstance(transcript, CodexTranscript)
            found[transcript.session_id].append(transcript)
        return found


class CodexTranscript(SessionFile):
    SIGNS = (b'"event_msg"', b'"turn_context"')

    def __init__(self, path: str, home: str, history: CodexHistory) -> None:
        super().__init__(path, home)
        self._history = history

    @cached_property
    def facts(self) -> Row:
        """The first row is kept without the system prompt, since thousands may be listed at once."""
        thread = Thread(self.name)
        kept = ("session_id", "id", "cwd", "git", "agent_path", "agent_role", "parent_thread_id")
        has_user = not thread.is_a_programs and not thread.opens_with(NO_USER)
        return {**{key: thread.facts.get(key) for key in kept}, "has_user": has_user}

    @property
    def session_id(self) -> str:
        return text_at(self.facts, "session_id", "id") or self.name

    @property
    def is_automated(self) -> bool:
        return not self.facts["has_user"]

    @property
    def is_subagent(self) -> bool:
        return bool(self.facts["parent_thread_id"])

    def _reader(self, tally: Tally) -> _Reader:
        return _Reader(self, tally)

    def _subagents(self) -> Sequence[SessionFile]:
        threads = () if self.is_subagent else self._history.sessions[self.session_id]
        return [thread for thread in threads if thread.is_subagent]

    def _has_parent(self) -> bool:
        return self.is_subagent and not all(t.is_subagent for t in self._history.sessions[self.session_id])

    def _folder_in(self, row: Row) -> object:
        return object_at(row, "payload").get("cwd")


class _Reader:
    """Reads finished items. The role `user` is no guide: the host's notes and a fork's copies have it too."""

    def __init__(self, transcript: CodexTranscript, tally: Tally) -> None:
        self._transcript = transcript
        self._facts = transcript.facts
        self._tally = tally
        self._cwd = text_at(self._facts, "cwd")
        self._branch = text_at(self._facts["git"], "branch")  # Codex records only the first.
        self._previous = ""
        self._reply: PastCall | None = None

    def read(self, row: Row, position: int) -> Iterator[Step]:
        event = object_at(row, "payload")
        item = item_in(row)
        if not event:
            self._tally.unknown += 1
        elif row.get("type") == "turn_context":
            self._cwd = text_at(event, "cwd") or self._cwd
        elif call := _call_in(item, self._cwd):
            self._reply = None
            yield self._step(row, call)
        elif event.get("type") == "turn_aborted":
            self._reply = None
        elif item.get("type") == "AgentMessage":
            self._previous = text_in(item)
            self._reply = self._step(row, ToolCall(cwd=self._cwd, reply=self._previous))
        elif event.get("type") == "task_complete" or item.get("type") in ("UserMessage", "HookPrompt"):
            yield from self.finish()
        if item.get("type") == "UserMessage" and not self._transcript.is_subagent and (text := text_in(item)):
            key = digest(text_at(item, "id"), text)
            project = self._transcript.project_at(self._cwd)
            prompt = Prompt(key, position, self._time(row), text, CHANNEL, project, self._previous)
            prompt.is_typed = self._facts["has_user"]
            yield prompt

    def finish(self) -> Iterator[Step]:
        if self._reply:
            yield self._reply
        self._reply = None

    def _step(self, row: Row, call: ToolCall) -> PastCall:
        key = f"{item_in(row).get('id')} {row.get('timestamp')}"
        past = PastCall(key, self._time(row), call, self._transcript.project_at(call.cwd))
        past.result = result_of(item_in(row))
        own = self._transcript.project_at(self._cwd)
        is_in_own_checkout = (own and own.checkout) == (past.project and past.project.checkout)
        call.past_branch = self._branch if is_in_own_checkout else ""
        if is_in_own_checkout and call.command and past.result.has_run:
            branch = branch_after(call.command, call.cwd, self._branch)
            # A line that failed may have switched, or not.
            self._branch = "" if branch != self._branch and past.result.outcome == "failed" else branch
        if self._transcript.is_subagent:
            name = text_at(self._facts, "agent_path").rpartition("/")[2]
            past.agents = list(filter(None, [name, text_at(self._facts, "agent_role")]))
            past.task = name.replace("_", " ")
            past.actor = os.path.basename(self._transcript.name)
        return past

    def _time(self, row: Row) -> float:
        return time_of(row.get("timestamp"), self._transcript.changed_at)


def _call_in(item: Row, cwd: str) -> ToolCall | None:
    kind = item.get("type")
    words = item.get("command")
    if kind == "CommandExecution" and isinstance(words, list) and item.get("source") != "user_shell":
        is_script = len(words) == 3 and words[1] in ("-lc", "-c")
        command = words[2] if is_script else shlex.join(map(str, words))
        folder = text_at(item, "cwd")
        folder = url2pathname(urlparse(folder).path) if folder.startswith("file:///") else folder
        return to_tool_call("Bash", {"command": command}, folder or cwd)
    if kind == "FileChange":
        call = to_tool_call("apply_patch", {}, cwd)
        call.edits = [edit for change in object_at(item, "changes").items() for edit in _edits(*change)]
        return call
    if kind == "McpToolCall":
        return to_tool_call(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), cwd)
    is_spawn = kind == "SubAgentActivity" and item.get("kind") == "started"
    return to_tool_call(SPAWN, {}, cwd) if is_spawn else None


def _edits(path: str, change: object) -> list[Edit]:
    kind = text_at(change, "type")
    moved = text_at(change, "move_path")
    if kind == "add":
        return [Edit(path, text_at(change, "content"), creates=True)]
    gone = Edit(path, creates=False, removes=True)
    if kind == "delete":
        return [gone]
    new, old = sides_of(text_at(change, "unified_diff").split("\n"))
    return (
        [gone, Edit(moved, new, old, creates=True, moved_from=path)]
        if moved
        else [Edit(path, new, old, creates=False)]
    )
