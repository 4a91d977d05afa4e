"""Rules in instruction files: our one marked block, and the user's own lines, which are only read."""

from __future__ import annotations

import codecs
import json
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..text import files
from .jsonl import decode
from .records import Record

BEGIN = "<!-- correction-memory:begin -->"
END = "<!-- correction-memory:end -->"
HEADING = "## Corrections"
# Remembers that the file had no final newline, so that taking the block out restores it exactly.
_END_UNTERMINATED = "<!-- correction-memory:end (no final newline) -->"
# In the front matter of a file that we made, which goes with its last rule.
OWN_FILE = "# Made by correction-memory"
_DEEPEST_FILE = 4  # .claude/skills/NAME/SKILL.md


def marker(record_id: str) -> str:
    return f"<!-- rule:{record_id} -->"


def read_text(path: str) -> str:
    try:
        return decode(files.read(path))
    except (OSError, ValueError):
        return ""


def copies(path: str, checkouts: Iterable[str | None]) -> list[str]:
    """Returns `path`, and the files in these checkouts that git may have carried its content to."""
    parts = path.split(os.sep)
    tails = [parts[-length:] for length in range(1, min(len(parts), _DEEPEST_FILE + 1))]
    others = (os.path.join(folder, *tail) for folder in checkouts if folder for tail in tails)
    return list(dict.fromkeys([path, *filter(os.path.isfile, others)]))


def line_of(text: str, record_id: str) -> str | None:
    """Returns the rule's wording as the file has it now."""
    span = _wording_span(text, record_id)
    return span and text[span[0] : span[1]].strip()


def opening_of(text: str) -> str:
    """Returns the front matter of a file that we made."""
    if text.split(None, 1)[:1] != ["---"] or OWN_FILE not in text[: len(OWN_FILE) + 5]:
        return ""
    end = _line_span(text, "---", 3, whole=True)
    return text[: end[1]] if end else ""


def edited(
    data: bytes, lines: Mapping[str, str | None], spared: Mapping[str, str] | None = None, opening: str = ""
) -> bytes:
    """Returns the file with these rules' lines set, or (None) removed. Raises ValueError if that is unsafe.

    Words after a marker always stay, and so do those before it that `spared` has for its rule.
    A file that is empty starts with `opening`.
    """
    text = decode(data) or opening
    for record_id, wording in lines.items():
        if theirs := (spared or {}).get(record_id, ""):
            text = _without(text, record_id, theirs)
        text = _without(text, record_id) if wording is None else _with(text, record_id, wording)
    if (own := opening_of(text)) and not text[len(own) :].strip():
        return b""
    if data.startswith(codecs.BOM_UTF16_BE):  # Python's own "utf-16" would swap every byte of the user's.
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(json.detect_encoding(data), "surrogateescape")


def _wording_span(text: str, record_id: str) -> tuple[int, int] | None:
    """Finds the text between the bullet, or another rule's marker, and this rule's marker."""
    end = text.find(marker(record_id))
    if end < 0:
        return None
    start = text.rfind("\n", 0, end) + 1
    if (other := text.rfind("<!-- rule:", start, end)) >= 0:
        start = text.find(">", other, end) + 1 or start
    start = end - len(text[start:end].lstrip())
    bullet, space, _ = text[start:end].partition(" ")
    is_bullet = bullet in ("-", "*", "+") or (bullet[:-1].isdigit() and bullet[-1] in ".)")
    return (start + len(bullet + space) if is_bullet else start), end


def _with(text: str, record_id: str, wording: str) -> str:
    if span := _wording_span(text, record_id):
        return f"{text[: span[0]]}{wording} {text[span[1] :]}"
    line = f"- {wording} {marker(record_id)}"
    newline = "\r\n" if "\r\n" in text else "\n"
    begin, end_line = _block(text)
    if begin and end_line:
        return text[: end_line[0]] + line + newline + text[end_line[0] :]
    if begin or end_line:
        raise ValueError(f"it has only half of our block; restore or remove `{BEGIN}` and `{END}`")
    terminated = not text or text.endswith("\n")
    gap = newline if text else ""
    if not terminated:
        gap += newline
    return text + gap + newline.join([BEGIN, HEADING, line, END if terminated else _END_UNTERMINATED, ""])


def _without(text: str, record_id: str, theirs: str = "") -> str:
    span = _wording_span(text, record_id)
    line = _line_span(text, marker(record_id))
    if not span or not line:
        return text
    before = text[line[0] : span[0]]
    after = text[span[1] + len(marker(record_id)) : line[1]]
    if theirs or after.strip() or "<!--" in before:
        return text[: span[0]] + theirs + (after if theirs else after.lstrip(" \t")) + text[line[1] :]
    text = text[: line[0]] + text[line[1] :]
    begin, end = _block(text)
    if not begin or not end or text[begin[1] : end[0]].strip() not in ("", HEADING):
        return text
    before = text[: begin[0]]
    after = text[end[1] :]
    newline = "\r\n" if text[: begin[1]].endswith("\r\n") else "\n"
    if before.endswith("\n" + newline) and not after.strip("\r\n"):
        before = before.removesuffix(newline)
        if _END_UNTERMINATED in text and not after:
            before = before.removesuffix(newline)
    return before + after


def _block(text: str) -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
    begin = _line_span(text, BEGIN, whole=True)
    after = begin[1] if begin else 0
    ends = (_line_span(text, end, after, whole=True) for end in (END, _END_UNTERMINATED))
    return begin, next(filter(None, ends), None)


def _line_span(text: str, needle: str, after: int = 0, *, whole: bool = False) -> tuple[int, int] | None:
    at = text.find(needle, after)
    while at >= 0:
        start = text.rfind("\n", 0, at) + 1
        end = text.find("\n", at) + 1 or len(text)
        if not whole or text[start:end].strip() == needle:
            return start, end
        at = text.find(needle, end)
    return None


# A record's `written_in` is the checksum of its wording, then a checksum and a path for each line: first the
# imports that lead to its file, last its own. Hooks use this, so it needs no Markdown parser.


def lines_of(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def mark(path: str, line: str) -> str:
    return f"{_checksum(line)} {path}"


def tie(wording: str, marks: Sequence[str]) -> list[str]:
    return [_checksum(wording), *marks]


def as_written(record: Record, read: Record) -> Record:
    """Ties a stored rule to the lines from which the same rule has just been read."""
    if not read["written_in"]:
        return record
    return {**record, "written_in": tie(record["correction"], read["written_in"][1:])}


def files_of(record: Record, checkout: str | None = None) -> list[str]:
    """Lists the files from the one that a host loads to the one with the rule. A reworded rule has none."""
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
    """Tells whether the user has changed or removed the line from which the rule was taken."""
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
