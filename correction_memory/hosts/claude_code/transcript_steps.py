"""The rows of a transcript as the steps that guards are replayed over."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from ...guard.call import ToolCall
from ...history.past import PastCall, Step, Tally, parts_of, text_of, time_of
from ..payload import object_at, text_at
from .calls import outcome_of, to_tool_call
from .transcript_rows import ProjectAt, PromptReader, identity_of

_MOST_AT_ONCE = 100


class StepReader:
    """Takes one transcript's rows in order. A call is given with its result, and a reply as its turn ends."""

    def __init__(self, project_at: ProjectAt, default_time: float, actor: str, agents: Sequence[str]) -> None:
        self._prompts = PromptReader(Tally(), project_at, default_time)
        self._project_at = project_at
        self._default_time = default_time
        self._actor = actor
        self._agents = agents
        self._task: str | None = None
        self._calls: deque[tuple[object, PastCall]] = deque()  # With their ids, until they are answered.
        self._reply: tuple[dict[str, Any], str] | None = None

    def read(self, row: dict[str, Any]) -> Iterator[Step]:
        content = object_at(row, "message").get("content")
        if row.get("type") == "assistant":
            self._from_agent(row, content)
            while len(self._calls) > _MOST_AT_ONCE:
                yield self._calls.popleft()[1]
        elif results := parts_of(content, "tool_result"):
            yield from filter(None, (self._answered(result, row) for result in results))
        elif row.get("type") == "user" and not row.get("isMeta"):
            text = text_of(content)
            if self._actor and self._task is None:
                self._task = text
            if text.startswith("[Request interrupted"):
                self._reply = None
            yield from self.finish()
        if prompt := self._prompts.read(row, 0):
            yield prompt

    def finish(self) -> Iterator[Step]:
        yield from (past for _, past in self._calls)
        if self._reply:
            row, text = self._reply
            yield self._step(row, "", ToolCall(cwd=text_at(row, "cwd"), reply=text))
        self._calls, self._reply = deque(), None

    def _from_agent(self, row: dict[str, Any], content: object) -> None:
        if (text := text_of(content)) and not row.get("isApiErrorMessage"):
            self._reply = row, text
        for part in parts_of(content, "tool_use"):
            call = to_tool_call(text_at(part, "name"), object_at(part, "input"), text_at(row, "cwd"), None)
            self._calls.append((part.get("id"), self._step(row, str(part.get("id")), call)))
            self._reply = None

    def _answered(self, result: dict[str, object], row: dict[str, Any]) -> PastCall | None:
        key = result.get("tool_use_id")
        if past := next((past for its_key, past in reversed(self._calls) if its_key == key), None):
            self._calls.remove((key, past))
            past.outcome, past.output = outcome_of(result.get("content"), result.get("is_error"))
            for edit in (edit for edit in past.call.edits if edit.old is None):
                edit.creates = past.output.startswith("File created")
                edit.old = text_at(row.get("toolUseResult"), "originalFile")
        return past

    def _step(self, row: dict[str, Any], key: str, call: ToolCall) -> PastCall:
        project, at = self._project_at(row.get("cwd")), time_of(row.get("timestamp"), self._default_time)
        call.root = project.checkout if project else None
        call.past_branch = text_at(row, "gitBranch")
        # Older versions kept subagents' rows in the main transcript.
        task = self._task or "" if self._actor or row.get("isSidechain") else None
        return PastCall(f"{key} {identity_of(row)}", at, call, project, self._agents, task, self._actor)
