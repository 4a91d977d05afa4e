"""The finished items of a transcript, as prompts and calls.

Rows with the role `user` are no guide: the host's own notes have it too, and a fork repeats its parent's.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from ...guard.call import Edit, ToolCall, sides_of
from ...history.past import PastCall, Prompt, Step, Tally, time_of
from ...project import Project
from ...text.terms import digest
from ..payload import object_at, text_at
from . import CHANNEL
from .calls import SPAWN, outcome_of, to_tool_call
from .thread import item_in, text_in

Row = dict[str, Any]


class ItemReader:
    """Takes one transcript's rows in order. `facts` are from its first."""

    def __init__(
        self,
        facts: Row,
        tally: Tally,
        project_at: Callable[[object], Project | None],
        default_time: float,
        actor: str,
    ) -> None:
        self._facts = facts
        self._tally = tally
        self._project_at = project_at
        self._default_time = default_time
        self._actor = actor
        self._cwd = text_at(facts, "cwd")
        self._previous = ""
        self._reply: PastCall | None = None

    def prompt(self, row: Row, position: int) -> Prompt | None:
        item, event = item_in(row), object_at(row, "payload")
        self._tally.unknown += not event
        if row.get("type") == "turn_context":
            self._cwd = text_at(event, "cwd") or self._cwd
        elif item.get("type") == "AgentMessage":
            self._previous = text_in(item)
        elif item.get("type") == "UserMessage" and self._facts["has_user"] and (text := text_in(item)):
            key, project = digest(text_at(item, "id"), text), self._project_at(self._cwd)
            return Prompt(key, position, self._time(row), text, CHANNEL, project, self._previous)
        return None

    def steps(self, row: Row) -> Iterator[Step]:
        item, event = item_in(row), text_at(row.get("payload"), "type")
        if call := _call_in(item, self._cwd):
            past = self._step(row, call)
            past.outcome, past.output = outcome_of(item), text_at(item, "aggregated_output")
            yield past
        if call or event == "turn_aborted":
            self._reply = None
        elif item.get("type") == "AgentMessage":
            self._reply = self._step(row, ToolCall(cwd=self._cwd, reply=text_in(item)))
        elif event == "task_complete" or item.get("type") in ("UserMessage", "HookPrompt"):
            yield from self.finish()
        if prompt := self.prompt(row, 0):
            yield prompt

    def finish(self) -> Iterator[Step]:
        """The last message before a turn ends is its reply."""
        yield from filter(None, [self._reply])
        self._reply = None

    def _step(self, row: Row, call: ToolCall) -> PastCall:
        project, key = self._project_at(call.cwd), f"{item_in(row).get('id')} {row.get('timestamp')}"
        call.root = project.checkout if project else None
        call.past_branch = text_at(self._facts["git"], "branch")
        name = text_at(self._facts, "agent_path").rpartition("/")[2]
        agents = list(filter(None, [name, text_at(self._facts, "agent_role")]))
        task = name.replace("_", " ") if self._actor else None
        return PastCall(key, self._time(row), call, project, agents, task, self._actor)

    def _time(self, row: Row) -> float:
        return time_of(row.get("timestamp"), self._default_time)


def _call_in(item: Row, cwd: str) -> ToolCall | None:
    kind, words = item.get("type"), item.get("command")
    if kind == "CommandExecution" and isinstance(words, list) and item.get("source") != "user_shell":
        is_script = len(words) == 3 and words[1] in ("-lc", "-c")
        command = words[2] if is_script else shlex.join(map(str, words))
        folder = text_at(item, "cwd")
        folder = url2pathname(urlparse(folder).path) if folder.startswith("file:///") else folder
        return to_tool_call("Bash", {"command": command}, folder or cwd, None)
    if kind == "FileChange":
        call = to_tool_call("apply_patch", {}, cwd, None)
        call.edits = [edit for change in object_at(item, "changes").items() for edit in _edits(*change)]
        return call
    if kind == "McpToolCall":
        return to_tool_call(
            f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), cwd, None
        )
    is_spawn = kind == "SubAgentActivity" and item.get("kind") == "started"
    return to_tool_call(SPAWN, {}, cwd, None) if is_spawn else None


def _edits(path: str, change: object) -> list[Edit]:
    kind, moved = text_at(change, "type"), text_at(change, "move_path")
    if kind == "add":
        return [Edit(path, text_at(change, "content"), creates=True)]
    gone = Edit(path, creates=False)
    gone.removes = True
    if kind == "delete":
        return [gone]
    new, old = sides_of(text_at(change, "unified_diff").split("\n"))
    return [gone, Edit(moved, new, old, creates=True)] if moved else [Edit(path, new, old, creates=False)]
