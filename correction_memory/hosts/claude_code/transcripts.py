"""Claude Code's transcripts, and those of its subagents."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...context import Context
from ...history.past import HistoryError, Step, Tally
from ...history.session_files import (
    ReadPrompt,
    Row,
    SessionFile,
    SessionFiles,
    files_under,
    parse_object,
    read_lines,
)
from ...text import files
from . import CHANNEL, config_folder
from .transcript_rows import PromptReader
from .transcript_steps import StepReader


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
    @property
    def is_automated(self) -> bool:
        return os.path.basename(self.name).startswith("agent-") and "subagents" in self.name.split(os.sep)

    def steps(self) -> Iterator[Step | None]:
        if not self.is_automated:
            yield from self._steps_with(other for other in self._subagents() if other.is_automated)
        elif not os.path.isfile(self.name.rpartition(f"{os.sep}subagents{os.sep}")[0] + ".jsonl"):
            yield from self._own_steps()

    def _own_steps(self) -> Iterator[Step | None]:
        actor = os.path.basename(self.name) if self.is_automated else ""
        reader = StepReader(self._project_at, self.changed_at, actor, self._agents())
        with self._open() as file:
            for line, _ in read_lines(file):
                if (b'"message"' in line or b'"queued_command"' in line) and (row := parse_object(line)):
                    yield from reader.read(row)
                yield None
        yield from reader.finish()

    def _prompt_reader(self, tally: Tally) -> ReadPrompt:
        return PromptReader(tally, self._project_at, self.changed_at).read

    def _folder_in(self, row: Row) -> object:
        return row.get("cwd")

    def _subagents(self) -> Iterator[ClaudeTranscript]:
        folder = os.path.join(self.name.removesuffix(".jsonl"), "subagents")
        for path in files_under(folder) if os.path.isdir(folder) else ():
            with suppress(HistoryError):
                yield ClaudeTranscript(path, self._home)

    def _agents(self) -> list[str]:
        with suppress(OSError):
            meta = parse_object(files.read(self.name.removesuffix(".jsonl") + ".meta.json")) or {}
            if isinstance(name := meta.get("agentType"), str):
                return [name]
        return []
