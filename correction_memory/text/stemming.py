"""A light English stemmer. Stems are keys to compare, not words to show."""

from __future__ import annotations

_SHORTEST_STEM = 3
# (ending, replacement, letters that must come before it); the first that fits is used.
_ENDINGS = (
    ("ification", "ify", 3),
    ("ization", "iz", 4),
    ("isation", "iz", 4),
    ("entation", "ent", 3),
    ("ising", "iz", 5),
    ("ised", "iz", 5),
    ("ise", "iz", 5),
    ("tion", "t", 4),
    ("yment", "y", 4),
    ("ied", "y", 2),
    ("eed", "eed", 1),
    ("ing", "", 3),
    ("ed", "", 3),
)
_ANY_ENDING = tuple(ending for ending, _, _ in _ENDINGS)
# Words that only look inflected, and would collide with another word.
_WHOLE = frozenset(("string", "spring", "https", "news", "rails", "embed", "pandas", "canvas", "alias"))


def stem(word: str) -> str:
    """Reduce a lower-case word, so that "migrate", "migrating" and "migrations" are equal."""
    if len(word) <= _SHORTEST_STEM or word in _WHOLE:
        return word
    word = _singular(word)
    if word.endswith(_ANY_ENDING) and word not in _WHOLE:
        for ending, replacement, needed in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= needed:
                word = word[: -len(ending)] + replacement
                break
    if len(word) > _SHORTEST_STEM and (word[-1] == "e" or (word[-1] == word[-2] and word[-1] not in "sf")):
        return word[:-1]
    return word


def _singular(word: str) -> str:
    if word[-1] != "s" or word.endswith(("ss", "us", "sis")):
        return word
    if word.endswith("ies") and len(word) > 4 and word != "cookies":
        return word[:-3] + "y"
    return word[:-1]
