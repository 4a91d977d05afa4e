"""Comparing texts. Stored ids and purge fingerprints depend on this output, so it must not change."""

from __future__ import annotations

_SEPARATORS = str.maketrans(dict.fromkeys("。、“”「」『』", " ") | {"’": "'", "‘": "'"})
_CONTRASTS = frozenset(
    "not never over instead of rather than don't do use and but 不要 不要用 别用 不用 不是 而不是".split()
)
_NOT_IN_NAMES = b"!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"
_ONLY_NAMES = bytes.maketrans(_NOT_IN_NAMES, b" " * len(_NOT_IN_NAMES))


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
    if len(set(folded)) < len(folded):
        _keep_contrasted(folded, text.split())
    return (" " if text.isascii() else "").join(folded + _rival_spellings(text))


def _rival_spellings(text: str) -> list[str]:
    """The camel-case names of a text that spells one in two ways: "rename userId to userID"."""
    if text[1:].islower():
        return []
    words = text.encode("ascii", "replace").translate(_ONLY_NAMES).decode().split()
    names = [word for word in words if word[1:] != word[1:].lower() and not word.isupper()]
    return names if len(set(map(str.lower, names))) < len(set(names)) else []


def _keep_contrasted(folded: list[str], written: list[str]) -> None:
    """In "userID, not userId" or `'x', not "x"`, the spelling is the rule."""
    for first in range(len(folded) - 2):
        last = first + 1
        while last < min(first + 4, len(folded) - 1) and folded[last] in _CONTRASTS:
            last += 1
        spellings = [written[at].rstrip(".,;:!?").strip("`") for at in (first, last)]
        if last > first + 1 and folded[first] == folded[last] and spellings[0] != spellings[1]:
            folded[first], folded[last] = spellings


def text_key(text: str) -> str:
    """Equal for repeats of one rule, and says nothing of the words."""
    return digest(normalise(text))
