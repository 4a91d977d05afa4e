"""Replace words by their classes, which every language shares. `training.compile_cues` writes the table."""

from __future__ import annotations

import os

from ..text.table import Table
from .tokens import QUOTED

CUES_PATH = os.path.join(os.path.dirname(__file__), "cues.tsv")
GOES_ON = "+"  # Ends the entry of words that begin a longer phrase.
UNKNOWN = "_"

_cues = Table.read(CUES_PATH)


def tag(words: list[str]) -> list[str]:
    """Return the classes of the words, in order. The longest phrase wins."""
    tags: list[str] = []
    at, count = 0, len(words)
    while at < count:
        word = phrase = words[at]
        match = entry = _cues[word]
        at = ahead = at + 1
        while entry.endswith(GOES_ON) and ahead < count:
            phrase = f"{phrase} {words[ahead]}"
            entry = _cues[phrase]
            ahead += 1
            if entry and entry != GOES_ON:
                match, at = entry, ahead
        tags += match.rstrip(GOES_ON).split() or [_class_by_spelling(word)]
    return tags


def _class_by_spelling(word: str) -> str:
    if word.isalpha():
        if len(word) < 5:
            return UNKNOWN
        if word.endswith("agent"):
            return "agent"
        if word.endswith("ing"):
            return "ing"
        if word.endswith("ed"):
            return "ed"
        return "plural" if word[-1] == "s" and word[-2] not in "su" else UNKNOWN
    if word[0] == QUOTED:
        return "quoted"
    if word[0].isdigit():
        return "number"
    if word.startswith("@agent"):
        return "agent"
    return "link" if word[0] == "@" or "://" in word else "symbol"
