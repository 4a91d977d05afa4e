"""Our one marked block in an instruction file. Every byte outside it belongs to the user."""

from __future__ import annotations

import codecs
import os

from ..system import files
from ..system.jsonl import decode, encoding_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

BEGIN = "<!-- correction-memory:begin -->"
END = "<!-- correction-memory:end -->"
HEADING = "## Corrections"
# Remembers that the file had no final newline, so that taking the block out restores it exactly.
_END_UNTERMINATED = "<!-- correction-memory:end (no final newline) -->"
_DEEPEST_FILE = 4  # .claude/skills/NAME/SKILL.md


def marker(record_id: str) -> str:
    return f"<!-- rule:{record_id} -->"


def read_text(path: str) -> str:
    try:
        return decode(files.read(path))
    except (OSError, ValueError):
        return ""


def copies(path: str, checkouts: Iterable[str | None]) -> list[str]:
    """`path`, and the files in these checkouts that git may have carried its content to."""
    parts = path.split(os.sep)
    tails = [parts[-length:] for length in range(1, min(len(parts), _DEEPEST_FILE + 1))]
    others = (os.path.join(folder, *tail) for folder in checkouts if folder for tail in tails)
    return list(dict.fromkeys([path, *filter(os.path.isfile, others)]))


def line_of(text: str, record_id: str) -> str | None:
    """The rule's wording as the file has it now."""
    at = text.find(marker(record_id))
    if at < 0:
        return None
    return text[text.rfind("\n", 0, at) + 1 : at].strip().removeprefix("- ")


def edited(data: bytes, lines: Mapping[str, str | None]) -> bytes:
    """The file with these rules' lines set, or (None) removed. Raises ValueError if that is unsafe."""
    text = decode(data)
    for record_id, wording in lines.items():
        text = _without(text, record_id) if wording is None else _with(text, record_id, wording)
    if data.startswith(codecs.BOM_UTF16_BE):  # Python's own "utf-16" would swap every byte of the user's.
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(encoding_of(data), "surrogateescape")


def _with(text: str, record_id: str, wording: str) -> str:
    line = f"- {wording} {marker(record_id)}"
    if span := _line_span(text, marker(record_id)):
        start, end = span
        return text[:start] + line + text[start + len(text[start:end].rstrip("\r\n")) :]
    newline = "\r\n" if "\r\n" in text else "\n"
    begin, end_line = _block(text)
    if begin and end_line:
        return text[: end_line[0]] + line + newline + text[end_line[0] :]
    if begin or end_line:
        raise ValueError(f"it has only half of our block; restore or remove `{BEGIN}` and `{END}`")
    terminated = not text or text.endswith("\n")
    gap = newline * (bool(text) + (not terminated))
    return text + gap + newline.join([BEGIN, HEADING, line, END if terminated else _END_UNTERMINATED, ""])


def _without(text: str, record_id: str) -> str:
    span = _line_span(text, marker(record_id))
    if not span:
        return text
    text = text[: span[0]] + text[span[1] :]
    begin, end = _block(text)
    if not begin or not end or text[begin[1] : end[0]].strip() not in ("", HEADING):
        return text
    before, after = text[: begin[0]], text[end[1] :]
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
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
        if not whole or text[start:end].strip() == needle:
            return start, end
        at = text.find(needle, end)
    return None
