"""Keeping users' text harmless wherever it is shown."""

from __future__ import annotations

MAX_TEXT = 2000
ERASED = "(erased)"
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian words and of emoji.


def one_line(text: str) -> str:
    """A single line with nothing that can drive a terminal or hide from a reader."""
    if text.isprintable():
        return text.strip()
    import unicodedata

    kept = []
    for character in " ".join(text.split()):
        if character in _JOINERS or unicodedata.category(character) not in ("Cc", "Cf", "Cs"):
            kept.append(character)
    return "".join(kept)


def inert(text: str) -> str:
    """One line that a model's host cannot take for a tag, a comment or an inline command."""
    first, *rest = one_line(text).replace("!`", "! `").replace("```!", "``` !").split("<")
    return first + "".join(("&lt;" if _opens_tag(part) else "<") + part for part in rest)


def _opens_tag(after_bracket: str) -> bool:
    return after_bracket[:1].isalpha() or after_bracket.lstrip().startswith(("/", "!", "?", "|", "_"))


def shorten(text: str, limit: int = 100) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[:limit] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def quoted(text: str, limit: int = 100) -> str:
    return f'"{shorten(text, limit)}"'
