"""Past sessions that a host keeps as files of JSON lines: finding them, and reading on where we stopped."""

from __future__ import annotations

import heapq
import json
import os
import stat
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Any, BinaryIO, Protocol

from pydantic_core import from_json

from ..project import Project, find_project
from .past import Cursor, HistoryError, Prompt, Step, Tally, time_of

_PIECE = 1 << 20
_LONGEST_ABRIDGED = 2 << 20
_KEPT_AT_EACH_END = 32 << 10

Row = dict[str, Any]

_BYTES_BETWEEN_PAUSES = 1 << 20
_LINES_BETWEEN_PAUSES = 50
_CHECKED_BYTES = 512
_OPENING_ROWS = 50


def read_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Gives each line with its size on disk. A huge one loses the middle of long strings, such as images."""
    while line := file.readline(_PIECE):
        size = len(line)
        if size == _PIECE and not line.endswith(b"\n"):
            start = file.tell() - size
            line = _abridged(_pieces(line, file))
            size = file.tell() - start
        yield line, size


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        value = from_json(line, cache_strings="keys")
    except ValueError:
        # json is slower, but takes the half of an emoji that a host leaves when it cuts a string.
        try:
            value = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def _pieces(piece: bytes, file: BinaryIO) -> Iterator[bytes]:
    """Gives the rest of a line, respelt so that every quote in it opens or closes a string."""
    carried = b""
    while piece:
        respelt = (carried + piece).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        carried = b"\\" if respelt.endswith(b"\\") else b""
        yield respelt.removesuffix(carried)
        piece = b"" if piece.endswith(b"\n") else file.readline(_PIECE)


def _abridged(pieces: Iterable[bytes]) -> bytes:
    """A line that stays too long is cut short, and so reads as damaged."""
    kept = bytearray()
    stretch = ending = b""
    for piece in pieces:
        ending = piece[-1:]
        if len(kept) < _LONGEST_ABRIDGED:
            first, *others = piece.split(b'"')
            stretch = _without_middle(stretch + first)
            for following in others:
                kept += stretch + b'"'
                stretch = _without_middle(following)
    return bytes(kept + stretch if len(kept) < _LONGEST_ABRIDGED else b"{" + ending)


def _without_middle(stretch: bytes) -> bytes:
    if len(stretch) <= 2 * _KEPT_AT_EACH_END:
        return stretch
    head = stretch[:_KEPT_AT_EACH_END]
    escape = head.find(b"\\", -len(b"\\u0000"))
    return (head[:escape] if escape >= 0 else head) + stretch[-_KEPT_AT_EACH_END:]


class RowReader(Protocol):
    """A host's reading of one transcript. It is given the rows in order, each with its position."""

    def read(self, row: Row, position: int) -> Iterator[Step]: ...

    def finish(self) -> Iterator[Step]:
        """Gives the steps that were still waiting for a later row."""


class SessionFiles(ABC):
    """A `History` that is kept as files."""

    is_slow = False

    def __init__(self, paths: Sequence[str], home: str) -> None:
        """Each path is a transcript, or a folder with transcripts at any depth."""
        self._paths = paths
        self._home = home

    def transcripts(self) -> Sequence[SessionFile]:
        found = []
        for path in {os.path.realpath(file) for top in self._paths for file in files_under(top)}:
            with suppress(HistoryError):  # The host deletes old sessions at any time.
                found.append(self.transcript(path))
        return sorted(found, key=lambda transcript: (transcript.changed_at, transcript.name), reverse=True)

    @abstractmethod
    def transcript(self, name: str) -> SessionFile: ...


class SessionFile(ABC):
    """A `Transcript` that is kept as a file. The host says what its rows mean."""

    SIGNS: tuple[bytes, ...]  # A row with none of these holds no step, and need not be parsed.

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
        self._home = home
        self._projects: dict[str, Project | None] = {}

    @property
    @abstractmethod
    def is_automated(self) -> bool: ...

    @abstractmethod
    def _reader(self, tally: Tally) -> RowReader: ...

    def _subagents(self) -> Sequence[SessionFile]:
        """Returns the transcripts of its subagents, where they have their own."""
        return ()

    def _has_parent(self) -> bool:
        """Whether it is a subagent's, and its session's own transcript is there to give its steps."""
        return False

    def _row(self, line: bytes) -> Row | None:
        return parse_object(line)

    @abstractmethod
    def _folder_in(self, row: Row) -> object: ...

    def prompts(self, cursor: Cursor, tally: Tally) -> Iterator[Prompt | None]:
        reader = self._reader(tally)
        with self._open() as file:
            position = cursor.position = _seek(file, cursor)
            for line, size in read_lines(file):
                row = self._row(line)
                tally.bytes += size
                if row is None and not line.isspace():
                    tally.damaged += 1
                if row is None and not line.endswith(b"\n"):
                    break  # The host may be in the middle of writing it.
                steps = () if row is None else reader.read(row, position)
                typed = [step for step in steps if isinstance(step, Prompt) and step.is_typed]
                position += size
                if typed or position - cursor.position > _BYTES_BETWEEN_PAUSES:
                    _advance(cursor, file, position)
                    yield from typed
                    yield None
            _advance(cursor, file, position)

    def steps(self) -> Iterator[Step | None]:
        if self._has_parent():
            return iter(())
        subagents = self._subagents()
        return _in_order_of_time(self, subagents) if subagents else self._own_steps()

    def _own_steps(self) -> Iterator[Step | None]:
        reader = self._reader(Tally())
        with self._open() as file:
            for number, (line, _) in enumerate(read_lines(file)):
                if any(map(line.__contains__, self.SIGNS)) and (row := self._row(line)):
                    yield from reader.read(row, 0)
                if not number % _LINES_BETWEEN_PAUSES:
                    yield None
        yield from reader.finish()

    def project_at(self, folder: object) -> Project | None:
        if not is_folder_name(folder):
            return None
        if (name := str(folder)) not in self._projects:
            self._projects[name] = find_project(name, self._home, self._start_folder)
        return self._projects[name]

    @cached_property
    def _start_folder(self) -> str | None:
        """A row's folder follows the agent into subfolders. Outside git, the project is where it began."""
        with self._open() as file:
            folders = map(self._folder_in, _opening_rows(file))
            return next((str(folder) for folder in folders if is_folder_name(folder)), None)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with open(self.name, "rb", buffering=1 << 16) as file:
                yield file
        except OSError as error:
            raise HistoryError(f"Cannot read {self.name}: {error.strerror}.") from None


def _in_order_of_time(session: SessionFile, subagents: Sequence[SessionFile]) -> Iterator[Step | None]:
    """Merges the agents' steps. Unlike `heapq.merge`, it opens a subagent's file only once that has begun."""
    began = [0, *(time_of(first_row(other.name).get("timestamp"), 0) for other in subagents)]
    sources = [transcript._own_steps() for transcript in (session, *subagents)]
    queue: list[tuple[float, int, Step | None]] = sorted(
        (at, number, None) for number, at in enumerate(began)
    )
    while queue:
        _, number, step = heapq.heappop(queue)
        yield step
        for following in sources[number]:
            if following:
                heapq.heappush(queue, (following.at, number, following))
                break
            yield None


def files_under(path: str, endings: tuple[str, ...] = (".jsonl",)) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    closed: list[str] = []  # Listed with the files, so that reading them fails and is reported.
    walk = os.walk(path, onerror=lambda error: closed.append(error.filename))
    return [
        os.path.join(at, name) for at, _, names in walk for name in names if name.endswith(endings)
    ] + closed


def first_row(path: str) -> Row:
    """Returns an empty row if there is none to be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return next(_opening_rows(file), {})
    return {}


def _opening_rows(file: BinaryIO) -> Iterator[Row]:
    return filter(None, (parse_object(line) for line, _ in islice(read_lines(file), _OPENING_ROWS)))


def is_folder_name(value: object) -> bool:
    return isinstance(value, str) and os.path.isabs(value) and value.isprintable()


def _seek(file: BinaryIO, cursor: Cursor) -> int:
    was_rewritten = cursor.check and cursor.check != _check_before(file, cursor.position)
    return file.seek(0 if was_rewritten else cursor.position)


def _advance(cursor: Cursor, file: BinaryIO, position: int) -> None:
    cursor.position = position
    cursor.check = _check_before(file, position)


def _check_before(file: BinaryIO, position: int) -> str:
    """Returns a checksum of the bytes that lead up to `position`."""
    here = file.tell()
    size = min(position, _CHECKED_BYTES)
    file.seek(position - size)
    checksum = zlib.crc32(file.read(size))
    file.seek(here)
    return f"{checksum:08x}"
