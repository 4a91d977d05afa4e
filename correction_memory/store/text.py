"""Users' text: comparing it, and keeping it harmless wherever it is shown."""

from __future__ import annotations

MAX_TEXT = 2000

_SEPARATORS = str.maketrans(dict.fromkeys("。、“”「」『』", " ") | {"’": "'", "‘": "'"})
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian words and of emoji.


def digest(*parts: str, length: int = 16) -> str:
    import hashlib

    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:length]


def normalise(text: str) -> str:
    """Drops what does not change a rule: case, width, spacing, quotes and sentence punctuation."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text.replace("，", " ")).translate(_SEPARATORS)
    # `-f` and `-F` are different flags, and the dot of `git add .` is a word.
    words = [word.lstrip("`\"'").rstrip("`\"'.,;:!?") or word for word in text.split()]
    folded = [word if word.startswith("-") else word.casefold() for word in words]
    return (" " if text.isascii() else "").join(folded)


def text_key(text: str) -> str:
    """Equal for repeats of one rule, and says nothing of the words."""
    return digest(normalise(text))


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
