"""Ties a rule to the lines in which the user wrote it. Those lines are only ever read.

A record's `written_in` is the checksum of its wording, then a checksum and a path for each line: first the
imports that lead to its file, last its own. Hooks use this, so it needs no Markdown parser.
"""

from __future__ import annotations

import os
import zlib

from .blocks import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ..model.record import Record


def lines_of(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def mark(path: str, line: str) -> str:
    return f"{_checksum(line)} {path}"


def tie(wording: str, marks: Sequence[str]) -> list[str]:
    return [_checksum(wording), *marks]


def as_written(record: Record, read: Record) -> Record:
    """A stored rule, tied to the lines from which the same rule has just been read."""
    if not read["written_in"]:
        return record
    return {**record, "written_in": tie(record["correction"], read["written_in"][1:])}


def files_of(record: Record, checkout: str | None = None) -> list[str]:
    """From the file that a host loads to the one that holds the rule. Empty once the rule is reworded."""
    wording, *marks = record["written_in"] or [""]
    paths = [str(mark).partition(" ")[2] for mark in marks if wording == _checksum(record["correction"])]
    home = (record["project"] or "") + os.sep
    if not checkout or home == os.sep:
        return paths
    # Another worktree has its own copy.
    inside = (home, checkout + os.sep)
    return [
        checkout + p[len(home) - 1 :] if p.startswith(home) and not p.startswith(inside[1]) else p
        for p in paths
    ]


def has_left_its_file(record: Record) -> bool:
    """Whether the user has changed or removed the line from which the rule was taken."""
    return bool(files_of(record)) and not LineCheck(read_text).is_intact(record)


class LineCheck:
    """Whether a rule's lines are still as they were. `read` gives a file's text, and is asked once a file."""

    def __init__(self, read: Callable[[str], str], checkout: str | None = None) -> None:
        self._read = read
        self._checkout = checkout
        self._checksums: dict[str, set[str]] = {}

    def is_intact(self, record: Record) -> bool:
        paths = files_of(record, self._checkout)
        for path in set(paths) - self._checksums.keys():
            self._checksums[path] = set(map(_checksum, lines_of(self._read(path))))
        wanted = (str(mark).partition(" ")[0] for mark in record["written_in"][1:])
        return bool(paths) and all(checksum in self._checksums[path] for checksum, path in zip(wanted, paths))


def _checksum(line: str) -> str:
    return f"{zlib.crc32(' '.join(line.split()).encode(errors='replace')):08x}"
