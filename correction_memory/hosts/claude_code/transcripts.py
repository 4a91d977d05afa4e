"""Claude Code's transcripts: finding them, and reading on from where we stopped."""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import BinaryIO

from ...history.lines import parse_object, read_lines
from ...history.past import Cursor, HistoryError, Prompt, Step, Tally, time_of
from ...system import files
from ...system.project import Project, find_project
from .folders import CHANNEL
from .transcript_rows import PromptReader
from .transcript_steps import StepReader

_BYTES_BETWEEN_PAUSES = 1 << 20
_RECENT_BYTES = 32 << 20
_CHECKED_BYTES = 512
_OPENING_ROWS = 50


class ClaudeHistory:
    name = "claude"
    title = "Claude Code"
    channel = CHANNEL
    is_slow = False

    def __init__(self, paths: Sequence[str], home: str) -> None:
        """Each path is a transcript, or a folder with transcripts at any depth."""
        self._paths = paths
        self._home = home

    @classmethod
    def of_config(cls, config: str, home: str) -> ClaudeHistory:
        return cls([os.path.join(config, "projects")], home)

    def transcripts(self) -> list[ClaudeTranscript]:
        found = []
        for path in {os.path.realpath(file) for top in self._paths for file in _files_under(top)}:
            with suppress(HistoryError):  # The host deletes old sessions at any time.
                found.append(self.transcript(path))
        return sorted(found, key=lambda transcript: (transcript.changed_at, transcript.name), reverse=True)

    def transcript(self, name: str) -> ClaudeTranscript:
        return ClaudeTranscript(name, self._home)


class ClaudeTranscript:
    def __init__(self, path: str, home: str) -> None:
        try:
            status = os.stat(path)
        except OSError as error:
            raise HistoryError(f"Cannot read {path}: {error.strerror}.") from None
        # Opening a named pipe would hang.
        if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            raise HistoryError(f"{path} is not a file.")
        self.name = path
        self.changed_at = status.st_mtime
        self.size = status.st_size
        self.version = f"{status.st_size}-{status.st_mtime_ns}"
        self.is_automated = os.path.basename(path).startswith("agent-") and "subagents" in path.split(os.sep)
        self._home = home
        self._projects: dict[str, Project | None] = {}

    def prompts(self, cursor: Cursor, tally: Tally, *, recent_only: bool = False) -> Iterator[Prompt | None]:
        reader = PromptReader(tally, self._project_at, self.changed_at)
        with self._open() as file:
            position = cursor.position = self._seek(file, cursor, recent_only)
            for line, size in read_lines(file):
                row = parse_object(line)
                prompt = None if row is None else reader.read(row, position)
                tally.damaged += row is None and not line.isspace()
                tally.bytes += size
                if row is None and not line.endswith(b"\n"):
                    break  # The host may be in the middle of writing it.
                position += size
                if prompt or position - cursor.position > _BYTES_BETWEEN_PAUSES:
                    cursor.position, cursor.check = position, _check_before(file, position)
                    yield prompt
            cursor.position, cursor.check = position, _check_before(file, position)

    def steps(self) -> Iterator[Step | None]:
        """A subagent's steps count with its session's, and are given there, from when it began."""
        parent = self.name.rpartition(f"{os.sep}subagents{os.sep}")[0] + ".jsonl"
        if self.is_automated and os.path.isfile(parent):
            return
        waiting = [] if self.is_automated else self._subagents()
        for step in self._own_steps():
            while waiting and step and waiting[-1][0] < step.at:
                yield from waiting.pop()[1]._own_steps()
            yield step
        while waiting:
            yield from waiting.pop()[1]._own_steps()

    def _own_steps(self) -> Iterator[Step | None]:
        actor = os.path.basename(self.name) if self.is_automated else ""
        reader = StepReader(self._project_at, self.changed_at, actor, self._agents())
        with self._open() as file:
            for line, _ in read_lines(file):
                if (b'"message"' in line or b'"queued_command"' in line) and (row := parse_object(line)):
                    yield from reader.read(row)
                yield None
        yield from reader.finish()

    def _subagents(self) -> list[tuple[float, ClaudeTranscript]]:
        """Each with the time of its first row, the latest first."""
        folder, found = os.path.join(self.name.removesuffix(".jsonl"), "subagents"), []
        for path in _files_under(folder) if os.path.isdir(folder) else ():
            with suppress(HistoryError), (other := ClaudeTranscript(path, self._home))._open() as file:
                first = parse_object(next(read_lines(file), (b"", 0))[0]) or {}
                found += [(time_of(first.get("timestamp"), 0), other)] * other.is_automated
        return sorted(found, key=lambda pair: -pair[0])

    def _seek(self, file: BinaryIO, cursor: Cursor, recent_only: bool) -> int:
        was_rewritten = cursor.check and cursor.check != _check_before(file, cursor.position)
        position = 0 if was_rewritten else cursor.position
        return file.seek(max(position, self.size - _RECENT_BYTES) if recent_only else position)

    def _agents(self) -> list[str]:
        with suppress(OSError):
            meta = parse_object(files.read(self.name.removesuffix(".jsonl") + ".meta.json")) or {}
            if isinstance(name := meta.get("agentType"), str):
                return [name]
        return []

    def _project_at(self, folder: object) -> Project | None:
        if not _is_folder_name(folder):
            return None
        if (name := str(folder)) not in self._projects:
            self._projects[name] = find_project(name, self._home, self._start_folder)
        return self._projects[name]

    @cached_property
    def _start_folder(self) -> str | None:
        """A row's `cwd` follows the agent into subfolders. Outside git, the project is where it began."""
        with self._open() as file:
            rows = (parse_object(line) or {} for line, _ in islice(read_lines(file), _OPENING_ROWS))
            return next((row["cwd"] for row in rows if _is_folder_name(row.get("cwd"))), None)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with open(self.name, "rb", buffering=1 << 16) as file:
                yield file
        except OSError as error:
            raise HistoryError(f"Cannot read {self.name}: {error.strerror}.") from None


def _files_under(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    closed: list[str] = []  # Listed with the files, so that reading them fails and is reported.
    walk = os.walk(path, onerror=lambda error: closed.append(error.filename))
    return [
        os.path.join(at, name) for at, _, names in walk for name in names if name.endswith(".jsonl")
    ] + closed


def _is_folder_name(value: object) -> bool:
    return isinstance(value, str) and os.path.isabs(value) and value.isprintable()


def _check_before(file: BinaryIO, position: int) -> str:
    """A checksum of the bytes that lead up to `position`."""
    here, size = file.tell(), min(position, _CHECKED_BYTES)
    file.seek(position - size)
    checksum = zlib.crc32(file.read(size))
    file.seek(here)
    return f"{checksum:08x}"
