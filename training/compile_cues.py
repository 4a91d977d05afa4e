"""Gather the files in `cues/` into one table: python -m training.compile_cues

A line of such a file is `[class] phrase, phrase`, with phrases spelt as `sentences.words` returns them.
`[dont use]` gives a phrase two classes in a row. Where languages share a phrase, the first one wins.
"""

from __future__ import annotations

from pathlib import Path

from correction_memory.capture.sentences import CUES_PATH, GOES_ON
from correction_memory.text.terms import pack

_LANGUAGES = ("en", "es", "pt", "fr", "de", "ru", "zh", "ja")
_UNSPACED = ("zh", "ja")


def compiled() -> bytes:
    """Return the table: each phrase with its classes, and a mark on whatever starts a longer phrase."""
    entries = {",": ",", ":": ":"}
    for language in reversed(_LANGUAGES):
        entries.update(_phrases(language))
    beginnings = {phrase[:at] for phrase in entries for at, char in enumerate(phrase) if char == " "}
    return pack({**entries, **{phrase: entries.get(phrase, "") + GOES_ON for phrase in beginnings}})


def _phrases(language: str) -> dict[str, str]:
    found = {}
    for line in Path(__file__).with_name("cues").joinpath(f"{language}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            classes, _, listed = line[1:].partition("] ")
            for phrase in listed.split(", "):
                found[" ".join(phrase.replace(" ", "")) if language in _UNSPACED else phrase] = classes
    return found


if __name__ == "__main__":
    Path(CUES_PATH).write_bytes(compiled())
