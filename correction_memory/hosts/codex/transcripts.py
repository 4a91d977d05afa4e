"""Codex's transcripts: a file for each thread, a subagent's included."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import urlparse
from urllib.request import url2pathname

from ...context import Context
from ...guard.call import CallResult, Edit, ToolCall, sides_of
from ...guard.places import branch_after
from ...history.past import LateResult, PastCall, Plan, Prompt, Step, Tally, UnseenWork, time_of
from ...history.session_files import Row, SessionFile, SessionFiles, is_folder_name
from ...project import Project, find_repository, folders_up_from, repository_name, usual_name
from ...text.terms import digest
from ..payload import NO_USER, object_at, object_in, text_at
from . import CHANNEL, config_folder
from .calls import DIALOG, SPAWN, answers_in, result_of, to_tool_call
from .legacy import SHELLS, ModelCalls
from .thread import MADE_UP_ID, Thread, item_in, request_in, text_in

_SKILL = r"<skill>\n<name>(?:[\w.-]+:)?([\w.-]+)</name>"
_ASKS_GIT = r"(?s)(?!.*\b(?:cd|git -C) )(?:git add [^;&|\n]*(?:&&|\n)\s*)?git (?:commit|status)\b"
# As a commit and the two forms of a status name it.
_SHOWN_BRANCH = r"(?m:^\[(\S+) [0-9a-f]{7,}\] )|\A\s*On branch (\S+)|\A\s*## (\S+?)(?:\.\.\.|\n)"


def history(context: Context, paths: Sequence[str]) -> CodexHistory | None:
    config = config_folder(context.environ, context.home)
    own = [os.path.join(config, name) for name in ("sessions", "archived_sessions")]
    is_there = paths or os.path.isdir(config)
    return CodexHistory(paths or own, context.home, context.project) if is_there else None


def wrote(path: str) -> bool:
    return bool(Thread(path).facts)


class CodexHistory(SessionFiles):
    name = "codex"
    title = "Codex"
    channel = CHANNEL

    def __init__(self, paths: Sequence[str], home: str, project: Project | None) -> None:
        super().__init__(paths, home)
        self._project = project

    def transcript(self, name: str) -> CodexTranscript:
        return CodexTranscript(name, self._home, self)

    @cached_property
    def sessions(self) -> dict[str, list[CodexTranscript]]:
        """Maps each thread's id to all the threads of its session."""
        threads = [each for each in self.transcripts() if isinstance(each, CodexTranscript)]
        found: dict[str, list[CodexTranscript]] = {}
        for thread in sorted(threads, key=lambda each: (each.is_subagent, each.id)):  # Ids rise with time.
            found[thread.id] = found.setdefault(thread.facts["spawned_in"] or thread.id, [])
            found[thread.id].append(thread)
        return found

    @cached_property
    def checkouts(self) -> dict[str | None, str]:
        """Maps the origin of each repository that is still on this disk to one of its checkouts."""
        folders = {text_at(thread.facts, "cwd") for threads in self.sessions.values() for thread in threads}
        projects = [find_repository(each, self._home) for each in sorted(folders) if os.path.isdir(each)]
        return {each.repository: each.checkout for each in (*projects, self._project) if each}


class CodexTranscript(SessionFile):
    SIGNS = (b'"event_msg"', b'"call_id"', b'"turn_context"', b'"session_meta"', b'"<skill>')

    def __init__(self, path: str, home: str, history: CodexHistory) -> None:
        super().__init__(path, home)
        self._history = history

    @cached_property
    def facts(self) -> Row:
        """The first row is kept without the system prompt, since thousands may be listed at once."""
        thread = Thread(self.name)
        kept = ("id", "cwd", "git", "agent_path", "agent_role", "forked_from_id", "history_mode")
        facts = {key: thread.facts.get(key) for key in kept}
        facts["has_user"] = not thread.is_a_programs and not thread.opens_with(NO_USER)
        facts["spawned_in"] = thread.spawned_in
        return facts

    @property
    def id(self) -> str:
        return text_at(self.facts, "id") or self.name

    @cached_property
    def _move(self) -> tuple[str, str] | None:
        """The desktop app removes its worktrees. Returns such a one, and a checkout to read in its place."""
        cwd = text_at(self.facts, "cwd")
        url = text_at(self.facts["git"], "repository_url")
        if not url or not is_folder_name(cwd + url) or os.path.isdir(cwd) or find_repository(cwd, self._home):
            return None
        name = usual_name(repository_name(url, cwd))
        if not (checkout := self._history.checkouts.get(name)):
            return None
        # The thread may have begun in a subfolder. A package often has the name of its repository.
        for top in reversed(folders_up_from(cwd)[1:]):
            below = os.path.relpath(cwd, top)
            is_own_name = below.lower().split(os.sep)[0] == name.rpartition("/")[2]
            if not is_own_name and os.path.isdir(os.path.join(checkout, below)):
                return top, checkout
        return cwd, checkout

    @property
    def cwd(self) -> str:
        cwd = text_at(self.facts, "cwd")
        return cwd.replace(*self._move, 1) if self._move else cwd

    @property
    def is_automated(self) -> bool:
        return not self.facts["has_user"]

    @property
    def is_subagent(self) -> bool:
        return bool(self.facts["spawned_in"])

    def _reader(self, tally: Tally) -> _Reader:
        return _Reader(self, tally)

    def _subagents(self) -> Sequence[SessionFile]:
        threads = () if self.is_subagent else self._history.sessions.get(self.id, ())
        return [thread for thread in threads if thread.is_subagent]

    def _has_parent(self) -> bool:
        return self.is_subagent and not all(t.is_subagent for t in self._history.sessions.get(self.id, ()))

    def _row(self, line: bytes) -> Row | None:
        if self._move:
            gone, checkout = map(_in_json, self._move)
            line = re.sub(re.escape(gone) + rb"(?![\w-])", lambda _: checkout, line)
        return super()._row(line)

    def _folder_in(self, row: Row) -> object:
        return object_at(row, "payload").get("cwd")


class _Reader:
    """Reads finished items. The role `user` is no guide: the host's notes and a fork's copies have it too."""

    def __init__(self, transcript: CodexTranscript, tally: Tally) -> None:
        self._transcript = transcript
        self._facts = transcript.facts
        self._tally = tally
        self._cwd = transcript.cwd
        self._branch = text_at(self._facts["git"], "branch")  # It is recorded only as a thread opens.
        self._previous = ""
        self._reply: PastCall | None = None
        self._is_inherited = False  # The turn is a copy, in a legacy fork, of one of its parent's.
        # Each message settles this anew, since a thread that was migrated has turns of both forms.
        self._is_legacy = self._facts["history_mode"] != "paginated"
        self._has_command_items = False  # Some legacy turns have them, and their scripts then add nothing.
        self._model_calls = ModelCalls()
        self._dialog: Row = {}  # The model's last call that asked the user something.
        self._keys: dict[str, str] = {}  # By a call's id, since a legacy turn may record its end twice.

    def read(self, row: Row, position: int) -> Iterator[Step]:
        event = object_at(row, "payload")
        if not event:
            self._tally.unknown += 1
        if event.get("type") == "task_started" and self._facts["forked_from_id"]:
            self._is_inherited = text_at(event, "turn_id") < self._transcript.id  # Ids rise with time.
        if self._is_inherited:
            return
        if row.get("type") == "turn_context":
            self._cwd = text_at(event, "cwd") or self._cwd
        elif row.get("type") == "session_meta" and event.get("id") == self._transcript.id:
            self._branch = text_at(event.get("git"), "branch")
        elif event.get("role") == "user" and (skill := re.match(_SKILL, text_in(event))):
            yield Plan(self._time(row), skill.string, self._transcript.project_at(self._cwd), skill[1])
        elif event.get("name") == DIALOG:
            self._dialog = event
        elif self._dialog and "output" in event and event.get("call_id") == self._dialog.get("call_id"):
            yield from self._answers(row, text_at(event, "output"), position)
        elif row.get("type") == "response_item" and self._is_legacy:
            if text_at(event, "type").endswith("_call"):  # Some providers use an id again.
                self._keys.pop(text_at(event, "call_id"), None)
            for item in self._model_calls.items(event, reads_scripts=not self._has_command_items):
                yield from self._work(row, item)
        elif event.get("type") == "turn_aborted":
            self._reply = None
        elif event.get("type") == "task_complete":
            yield from self.finish()
        elif (item := item_in(row)).get("type") in ("UserMessage", "AgentMessage", "HookPrompt"):
            yield from self._message(row, item, position)
        else:
            if item.get("type") == "CommandExecution" and item.get("source") != "user_shell":
                self._has_command_items = True
            yield from self._work(row, item)

    def finish(self) -> Iterator[Step]:
        if self._reply:
            yield self._reply
        self._reply = None

    def _message(self, row: Row, item: Row, position: int) -> Iterator[Step]:
        text = text_in(item)
        self._is_legacy = text_at(item, "id").startswith(MADE_UP_ID)
        if item["type"] == "AgentMessage":
            self._previous = text
            self._reply = self._step(row, item, ToolCall(cwd=self._cwd, reply=text))
            return
        yield from self.finish()
        self._has_command_items = False
        if item["type"] == "UserMessage" and text and not self._transcript.is_subagent:
            key = digest(text_at(row, "timestamp") if self._is_legacy else text_at(item, "id"), text)
            project = self._transcript.project_at(self._cwd)
            prompt = Prompt(
                key, position, self._time(row), request_in(text), CHANNEL, project, self._previous
            )
            prompt.is_typed = self._facts["has_user"]
            yield prompt

    def _answers(self, row: Row, output: str, position: int) -> Iterator[Step]:
        given = object_in(text_at(self._dialog, "arguments"))
        project = self._transcript.project_at(self._cwd)
        for question, answer in answers_in(given, output):
            key = digest(text_at(self._dialog, "call_id"), question)
            prompt = Prompt(key, position, self._time(row), answer, CHANNEL, project, question)
            prompt.is_typed = False
            prompt.is_answer = True
            yield prompt
        self._dialog = {}

    def _work(self, row: Row, item: Row) -> Iterator[Step]:
        call = _call_in(item, self._cwd)
        if item.get("type") == "UnknownCommand" or item.get("source") == "user_shell":
            yield UnseenWork(self._time(row), (call and call.command) or "")
        elif call and self._is_legacy and (key := self._keys.get(text_at(item, "id"))):
            yield LateResult(self._time(row), key, result_of(item))
        elif call:
            self._reply = None
            past = self._step(row, item, call)
            self._keys[text_at(item, "id") or past.key] = past.key
            yield past

    def _step(self, row: Row, item: Row, call: ToolCall) -> PastCall:
        key = f"{item.get('id')} {row.get('timestamp')}"
        past = PastCall(key, self._time(row), call, self._transcript.project_at(call.cwd))
        past.result = result_of(item)
        own = self._transcript.project_at(self._cwd)
        is_in_own_checkout = (own and own.checkout) == (past.project and past.project.checkout)
        if is_in_own_checkout:
            self._follow_branch(call, past.result)
        if self._transcript.is_subagent:
            name = text_at(self._facts, "agent_path").rpartition("/")[2]
            past.agents = list(filter(None, [name, text_at(self._facts, "agent_role")]))
            past.task = name.replace("_", " ")
            past.actor = os.path.basename(self._transcript.name)
        return past

    def _follow_branch(self, call: ToolCall, result: CallResult) -> None:
        """The user may switch at any time, so what git printed counts for more than the calls so far."""
        command = call.command or ""
        if re.match(_ASKS_GIT, command) and (shown := re.search(_SHOWN_BRANCH, result.output)):
            self._branch = shown[shown.lastindex or 0]
        call.past_branch = self._branch
        if command and result.has_run:
            branch = branch_after(command, call.cwd, self._branch)
            # A line that failed may have switched, or not.
            self._branch = "" if branch != self._branch and result.outcome == "failed" else branch

    def _time(self, row: Row) -> float:
        return time_of(row.get("timestamp"), self._transcript.changed_at)


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")


def _call_in(item: Row, cwd: str) -> ToolCall | None:
    kind = item.get("type")
    given = item.get("arguments")
    if kind == "CommandExecution":
        return _shell_call(item.get("command"), text_at(item, "cwd"), cwd)
    if kind == "ModelCall" and text_at(item, "tool") in SHELLS and isinstance(given, dict):
        return _shell_call(given.get("cmd") or given.get("command"), text_at(given, "workdir"), cwd)
    if kind == "ModelCall":
        return to_tool_call(text_at(item, "tool"), given, cwd)
    if kind == "FileChange":
        call = to_tool_call("apply_patch", {}, cwd)
        call.edits = [edit for change in object_at(item, "changes").items() for edit in _edits(*change)]
        return call
    if kind == "McpToolCall":
        return to_tool_call(f"mcp__{item.get('server')}__{item.get('tool')}", given, cwd)
    is_spawn = kind == "SubAgentActivity" and item.get("kind") == "started"
    return to_tool_call(SPAWN, {}, cwd) if is_spawn else None


def _shell_call(command: object, folder: str, cwd: str) -> ToolCall | None:
    if isinstance(command, list):
        is_script = len(command) == 3 and command[1] in ("-lc", "-c")
        command = command[2] if is_script else shlex.join(map(str, command))
    if folder.startswith("file:///"):
        folder = url2pathname(urlparse(folder).path)
    folder = os.path.join(cwd, folder) if folder else cwd
    return to_tool_call("Bash", {"command": command}, folder) if isinstance(command, str) else None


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
