"""Text -> markers and terms, with synonyms and inflections folded away."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from ...text import stemming
from . import grammar, vocabulary

_TOKEN = re.compile(
    r"""(?<![a-z0-9_-])--?[a-z][a-z0-9-]*                          # a flag
      | [@.~/*$]{0,3}[a-z0-9_]+(?:[./*]{1,5}[a-z0-9_]+)*[/+\#]*   # a word, number, path or identifier
      | [!<>=]=+ | \S                                              # an operator, or one character""",
    re.VERBOSE,
)
_QUANTITY = re.compile(r"v?([0-9][0-9.]*)([a-z]{0,7})")
_CAMEL_CASE = re.compile(r"[a-z]{2}[A-Z][a-z]")
_SIGNS = frozenset("<>=+&|")
_RESPELLED = (
    (" - ", ","),
    (" -- ", ","),
    ("\n", ","),
    ("...", ","),
    ("_case", " case"),
    (" w/o ", " without "),
    (" w/ ", " with "),
    (" & ", " and "),
    (" + ", " and "),
)


@lru_cache(maxsize=20_000)
def stem(chunk: str) -> str:
    return stemming.stem(chunk) if chunk.isalpha() else chunk


def _chunks(text: str) -> list[str]:
    text = (
        unicodedata.normalize("NFKC", text)
        .replace(" Go ", " golang ")
        .lower()
        .replace("’", "")
        .replace("'", "")
        .replace("`", "")
    )
    for written, meant in _RESPELLED:
        text = text.replace(written, meant)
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
_WEAK_WORDS = " ".join(
    (vocabulary.WEAK, vocabulary.PADDING, vocabulary.LIGHT_VERBS, vocabulary.PLACING_VERBS)
)
_MEANINGS = {key: key for key in map(_key, _WEAK_WORDS.split())}
_MEANINGS.update((_key(entry), _key(line[0])) for line in _SYNONYMS for entry in line)
_OPENINGS = {
    key[:at] for key in (*_MARKERS, *_MEANINGS) if " " in key for at, c in enumerate(key) if c == " "
}


def _terms(entries: str) -> frozenset[str]:
    return frozenset(_MEANINGS.get(key, key) for key in map(_key, entries.split()))


WEAK = _terms(_WEAK_WORDS)
LIGHT_VERBS = [_terms(line) for line in vocabulary.LIGHT_VERBS.strip().splitlines()]
PLACING_VERBS = _terms(vocabulary.PLACING_VERBS)
VERBS = PLACING_VERBS.union(*LIGHT_VERBS)
PADDING = VERBS | _terms(vocabulary.PADDING)
QUALIFIERS = _terms(vocabulary.QUALIFIERS)
DELETE, MAX, MIN = map(_key, ("delete", "max", "min"))
SHADES = [(frozenset(one.split()), frozenset(other.split())) for one, other in vocabulary.SHADES]
LABELS = _terms(vocabulary.LABELS)
RIVALS: dict[str, frozenset[str]] = {}
for _family in map(_terms, vocabulary.RIVALS.strip().splitlines()):
    RIVALS.update({term: RIVALS[term] | _family if term in RIVALS else _family for term in _family})


def read(text: str) -> list[tuple[str, str]]:
    """Each marker or term of the text in order, with the word that it was written as."""
    chunks = _chunks(text)
    exact = identifiers(text)
    stems = [chunk if chunk in exact else stem(chunk) for chunk in chunks]
    found = []
    at = 0
    while at < len(chunks):
        chunk, root = chunks[at], stems[at]
        if chunk in _OPENINGS or root in _OPENINGS:
            marker, marker_end = _longest(_MARKERS, chunks, at)
            term, term_end = _longest(_MEANINGS, stems, at)
            known = marker if marker_end >= term_end else term
            at = max(marker_end, term_end, at + 1)
        else:
            known = _MARKERS.get(chunk) or _MEANINGS.get(root, "")
            at += 1
        if known or len(chunk) > 1 or chunk.isalnum() or chunk in _SIGNS:
            found.append((known or root.removeprefix("./"), chunk))
    return found


def identifiers(text: str) -> set[str]:
    """The camel-case names in a text, in lower case. `getUser` is not `getUsers`."""
    if not _CAMEL_CASE.search(text):
        return set()
    names = {word.lower() for word in re.findall("[A-Za-z]+", text) if _CAMEL_CASE.search(word)}
    return {name for name in names if stem(name) not in _MEANINGS and stem(name) not in RIVALS}


def read_literally(text: str) -> list[tuple[str, str]]:
    """Like `read`, but every word except a negation is a term, just as it was written."""
    words = (text[:1].lower() + text[1:]).replace(",", " , ").rstrip(".!").split()
    kept = (grammar.NOT, grammar.BREAK)
    return [
        (marker if (marker := _MARKERS.get(word.lower())) in kept and marker else word, word)
        for word in words
    ]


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


def unversioned(term: str) -> str:
    """Drop the version from a known tool, as in "python3.12"."""
    name = term.rstrip("0123456789.")
    return name if name in RIVALS else term


def is_literal(term: str) -> bool:
    """Whether the term is a number, path, flag or identifier, in which every character counts."""
    return not term.replace(" ", "").isalpha()


def is_typo(one: str, other: str) -> bool:
    """Whether two words differ by a slip. Short words get less room: "test" is not "text"."""
    if one[:1] != other[:1]:
        return False
    if len(one) > len(other):
        one, other = other, one
    if len(one) < 3 or len(other) - len(one) > 1 or not (one + other).isalpha():
        return False
    at = next((i for i, letter in enumerate(one) if letter != other[i]), len(one))
    if len(one) < len(other):
        is_suffix = at == len(one) <= 5 and other[-1] != other[-2]  # "http" and "https"
        return len(one) >= 4 and one[at:] == other[at + 1 :] and not is_suffix
    swapped = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    return swapped or (len(one) >= 8 and at > 1 and one[at + 1 :] == other[at + 1 :])
