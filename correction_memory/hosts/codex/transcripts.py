"""Codex's transcripts: a file for each thread, a subagent's included."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...context import Context
from ...history.past import Step, Tally
from ...history.session_files import ReadPrompt, Row, SessionFile, SessionFiles, parse_object, read_lines
from ..payload import NO_USER, object_at, text_at
from . import CHANNEL, config_folder
from .thread import Thread
from .transcript_items import ItemReader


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
        """The threads of each session, by its id."""
        found = defaultdict(list)
        for transcript in self.transcripts():
            assert isinstance(transcript, CodexTranscript)
            found[transcript.session_id].append(transcript)
        return found


class CodexTranscript(SessionFile):
    def __init__(self, path: str, home: str, history: CodexHistory) -> None:
        super().__init__(path, home)
        self._history = history

    @cached_property
    def _facts(self) -> Row:
        """Less the system prompt, since thousands of transcripts may be listed at once."""
        thread = Thread(self.name)
        kept = ("session_id", "id", "cwd", "git", "agent_path", "agent_role", "parent_thread_id")
        has_user = not thread.is_a_programs and not thread.opens_with(NO_USER)
        return {**{key: thread.facts.get(key) for key in kept}, "has_user": has_user}

    @property
    def session_id(self) -> str:
        return text_at(self._facts, "session_id", "id") or self.name

    @property
    def is_automated(self) -> bool:
        return not self._facts["has_user"]

    @property
    def _is_subagent(self) -> bool:
        return bool(self._facts["parent_thread_id"])

    def steps(self) -> Iterator[Step | None]:
        threads: Sequence[CodexTranscript] = self._history.sessions[self.session_id]
        if not self._is_subagent:
            yield from self._steps_with(thread for thread in threads if thread._is_subagent)
        elif all(thread._is_subagent for thread in threads):
            yield from self._own_steps()

    def _own_steps(self) -> Iterator[Step | None]:
        reader = self._reader(Tally())
        with self._open() as file:
            for line, _ in read_lines(file):
                if (b'"event_msg"' in line or b'"turn_context"' in line) and (row := parse_object(line)):
                    yield from reader.steps(row)
                yield None
        yield from reader.finish()

    def _prompt_reader(self, tally: Tally) -> ReadPrompt:
        return self._reader(tally).prompt

    def _reader(self, tally: Tally) -> ItemReader:
        actor = os.path.basename(self.name) if self._is_subagent else ""
        return ItemReader(self._facts, tally, self._project_at, self.changed_at, actor)

    def _folder_in(self, row: Row) -> object:
        return object_at(row, "payload").get("cwd")
