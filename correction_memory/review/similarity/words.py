"""Text -> markers and terms, with synonyms and inflections folded away."""

from __future__ import annotations

import re
import unicodedata

from correction_memory.deliver.stemming import stem
from correction_memory.review.similarity import grammar, vocabulary

# A flag; a word, number, path or identifier; or any other single character, which covers Chinese.
_TOKEN = re.compile(r"(?<![\w-])--?[a-z][a-z0-9-]*|[@.~/*$]{0,3}[a-z0-9_]+(?:[./*]{1,5}[a-z0-9_]+)*[/+#]*|\S")
_QUANTITY = re.compile(r"v?([0-9][0-9.]*)([a-z]{0,7})")
_SIGNS = frozenset("<>=+&|")


def _chunks(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "").replace("'", "")
    text = text.replace(" - ", ",").replace(" -- ", ",").replace("\n", ",").replace("_case", " case")
    chunks: list[str] = []
    for chunk in _TOKEN.findall(text):
        quantity = None if chunk.isalpha() else _QUANTITY.fullmatch(chunk)
        chunks += filter(None, quantity.groups()) if quantity else (chunk,)
    return [chunk for chunk in chunks if chunk != "-"]


def _parts(entry: str) -> list[str]:
    return entry.split("_") if entry.isascii() else list(entry)


def _key(entry: str) -> str:
    return " ".join(map(stem, _parts(entry)))


# Markers match as written ("banned" is not "ban"); the vocabulary matches by stem.
_MARKERS = {" ".join(_parts(e)): marker for marker, line in grammar.MARKERS.items() for e in line.split()}
_SYNONYMS = [line.split() for line in vocabulary.SYNONYMS.strip().splitlines()]
_MEANINGS = {_key(entry): _key(entry) for entry in vocabulary.WEAK.split()}
_MEANINGS.update((_key(entry), _key(line[0])) for line in _SYNONYMS for entry in line)
_OPENINGS = {
    key[:at] for key in (*_MARKERS, *_MEANINGS) if " " in key for at, c in enumerate(key) if c == " "
}


def _terms(entries: str) -> frozenset[str]:
    return frozenset(_MEANINGS.get(key, key) for key in map(_key, entries.split()))


WEAK = _terms(vocabulary.WEAK)
LABELS = _terms(vocabulary.LABELS)
RIVALS: dict[str, frozenset[str]] = {}
for _family in map(_terms, vocabulary.RIVALS.strip().splitlines()):
    RIVALS.update({term: RIVALS[term] | _family if term in RIVALS else _family for term in _family})


def read(text: str) -> list[tuple[str, str]]:
    """Each marker or term of the text in order, with the word that it was written as."""
    chunks = _chunks(text)
    stems = [stem(chunk) if chunk.isalpha() else chunk for chunk in chunks]
    found = []
    at = 0
    while at < len(chunks):
        marker, marker_end = _longest(_MARKERS, chunks, at)
        term, term_end = _longest(_MEANINGS, stems, at)
        if marker and marker_end >= term_end:
            found.append((marker, chunks[at]))
        elif term or len(chunks[at]) > 1 or chunks[at].isalnum() or chunks[at] in _SIGNS:
            found.append((term or stems[at].removeprefix("./").rstrip("+") or chunks[at], chunks[at]))
        at = max(marker_end, term_end, at + 1)
    return found


def _longest(table: dict[str, str], words: list[str], start: int) -> tuple[str, int]:
    phrase, end = words[start], start + 1
    best = (table[phrase], end) if phrase in table else ("", start)
    while phrase in _OPENINGS and end < len(words):
        phrase, end = f"{phrase} {words[end]}", end + 1
        if phrase in table:
            best = (table[phrase], end)
    return best


def spellings(term: str) -> set[str]:
    """Substrings, one of which is in any lower-case text that holds the term."""
    keys = [term, *(key for key, meaning in _MEANINGS.items() if meaning == term)]
    return {
        max(k.split(), key=len).removesuffix("y") or k if k.isascii() else k.replace(" ", "") for k in keys
    }


def is_number(term: str) -> bool:
    return term[0].isdigit() and term.replace(".", "").isdigit()


def is_literal(term: str) -> bool:
    """Whether the term is a number, path, flag or identifier, in which every character counts."""
    return not term.replace(" ", "").isalpha()


def is_typo(one: str, other: str) -> bool:
    """Whether two words differ by a slip. Short words get less room: "test" is not "text"."""
    if len(one) > len(other):
        one, other = other, one
    if len(one) < 3 or len(other) - len(one) > 1 or one[0] != other[0] or not (one + other).isalpha():
        return False
    at = next((i for i, letter in enumerate(one) if letter != other[i]), len(one))
    if len(one) < len(other):
        return len(one) >= 4 and one[at:] == other[at + 1 :]
    swapped = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    return swapped or (len(one) >= 8 and at > 1 and one[at + 1 :] == other[at + 1 :])
