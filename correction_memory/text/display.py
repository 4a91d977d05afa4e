"""Keeping users' text harmless wherever it is shown."""

from __future__ import annotations

import re
import unicodedata

MAX_TEXT = 2000
ERASED = "(erased)"
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian words and of emoji.
_RESERVED_TAGS = ("rule:", "correction-memory", "system-", "system_", "function_", "tool_", "antml:")


def one_line(text: str) -> str:
    """Returns a single line with nothing that can drive a terminal or hide from a reader."""
    if text.isprintable():
        return text.strip()
    spaced = " ".join(text.split())
    if spaced.isprintable():
        return spaced
    return "".join(c for c in spaced if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


def without_colour(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", output)


def inert(text: str) -> str:
    """Returns one line that a model's host cannot take for a tag, a comment or an inline command.

    Code between backticks stays as it was typed, but for what would act even there.
    """
    text = one_line(text)
    if "<" not in text and "!" not in text:
        return text
    parts = split_code(text)
    for at, part in enumerate(parts):
        first, *rest = part.split("<")
        acts = _acts_in_code if at % 2 else _opens_tag
        part = first + "".join(("&lt;" if acts(after) else "<") + after for after in rest)
        if at % 2:
            parts[at] = part.replace(" !`", " ! `")  # `println!` runs nothing.
        else:
            parts[at] = part.replace("!`", "! `")
            if part.endswith("!") and at + 1 < len(parts):
                parts[at] += " "
    return "".join(parts).replace("```!", "``` !")


def split_code(text: str) -> list[str]:
    """Splits a text into prose and code spans in turn, as CommonMark does. A span keeps its backticks."""
    runs = [run.span() for run in re.finditer("`+", text)]
    last_of_length = {end - start: start for start, end in runs}
    edges = [0]
    length = 0
    for start, end in runs:
        if not length:
            if text[start - 1 : start] == "\\":
                break  # Readers differ on what follows, so none of it counts as code.
            if last_of_length[end - start] > start:
                edges.append(start)
                length = end - start
        elif end - start == length:
            edges.append(end)
            length = 0
    return [text[start:end] for start, end in zip(edges, [*edges[1:], len(text)])]


def _opens_tag(after_bracket: str) -> bool:
    return after_bracket[:1].isalpha() or after_bracket.lstrip().startswith(("/", "!", "?", "|", "_"))


def _acts_in_code(after_bracket: str) -> bool:
    """Recognises our own markers, a host's tags, and the end of whatever a host has wrapped the text in."""
    tag = after_bracket[:60].lower().partition(">")[0].strip()
    if tag.startswith("/") and any(mark in tag for mark in "-_:"):
        return True
    name = tag.lstrip("/!- ")
    return tag.startswith("|") or name in ("system", "assistant", "human") or name.startswith(_RESERVED_TAGS)


def shorten(text: str, limit: int = 100) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[:limit] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def quoted(text: str, limit: int = 100) -> str:
    return f'"{shorten(text, limit)}"'
