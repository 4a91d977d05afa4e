"""Replace words by their classes, which every language shares.

A line of a file in `cues/` is `[class] phrase, phrase`, with phrases spelt as `tokens.words` returns them.
`[dont use]` gives a phrase two classes in a row. The longest phrase wins, then the first file.
"""

from __future__ import annotations

import os

from .tokens import QUOTED

UNKNOWN = "_"

_FOLDER = os.path.join(os.path.dirname(__file__), "cues")
_LATIN = ("en", "es", "pt", "fr", "de")
_UNSPACED = ("zh", "ja")


class Lexicon:
    """The phrases of some languages, and their classes."""

    __slots__ = ("_classes", "_prefixes")

    def __init__(self, languages: tuple[str, ...]) -> None:
        self._classes = {",": [","], ":": [":"]}
        for language in reversed(languages):
            self._read(language)
        self._prefixes: set[str] = set()
        for phrase in self._classes:
            while " " in phrase:
                phrase = phrase.rpartition(" ")[0]
                self._prefixes.add(phrase)

    def _read(self, language: str) -> None:
        with open(os.path.join(_FOLDER, f"{language}.txt"), "rb") as file:
            lines = file.read().decode().splitlines()
        for line in lines:
            if line.startswith("["):
                classes, _, listed = line[1:].partition("] ")
                phrases = listed.split(", ")
                if language in _UNSPACED:
                    phrases = [" ".join(phrase.replace(" ", "")) for phrase in phrases]
                self._classes.update(dict.fromkeys(phrases, classes.split()))

    def tag(self, words: list[str]) -> list[str]:
        """Return the classes of the words, in order."""
        classes, prefixes = self._classes, self._prefixes
        tags: list[str] = []
        at, count = 0, len(words)
        while at < count:
            word = phrase = words[at]
            match = classes.get(word)
            at = ahead = at + 1
            while phrase in prefixes and ahead < count:
                phrase = f"{phrase} {words[ahead]}"
                ahead += 1
                if phrase in classes:
                    match, at = classes[phrase], ahead
            if match:
                tags += match
            else:
                tags.append(_class_by_spelling(word))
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


_loaded: dict[bool, Lexicon] = {}


def lexicon_for(text: str) -> Lexicon:
    """Return a lexicon that covers the text's script. Latin text does not pay for loading the others."""
    latin = text.isascii() or not any(
        "\u0400" <= char < "\u0500" or "\u3040" <= char < "\ua000" for char in text
    )
    if latin not in _loaded:
        _loaded[latin] = Lexicon(_LATIN if latin else (*_LATIN, "ru", *_UNSPACED))
    return _loaded[latin]
