"""What a rule wants and what it forbids."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from ..text import terms
from . import vocabulary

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

_STANCE_MARKERS = frozenset(vocabulary.MARKERS)
_SILENT = (vocabulary.FILLER, vocabulary.USE)
_SYMBOLS = "'\"-*/#;:%$\\^~_"
# What a term is to the rule depends on the marker that opened its phrase.
SCOPE = (
    vocabulary.WHERE,
    vocabulary.FOR,
    vocabulary.TO,
    vocabulary.FROM,
    vocabulary.BEFORE,
    vocabulary.AFTER,
)
# A comparison, and the markers that bring in its other side.
_TURNS = {
    vocabulary.PREFER: (vocabulary.OVER, vocabulary.TO),
    vocabulary.REPLACE: (vocabulary.TO, vocabulary.WITH, vocabulary.FOR),
    vocabulary.MOVED_TO: (vocabulary.FROM, vocabulary.OVER),
    "": (vocabulary.OVER,),
}


@lru_cache(maxsize=20_000)
def stem(chunk: str) -> str:
    return terms.stem(chunk) if chunk.isalpha() else chunk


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
_MARKERS = {" ".join(_parts(e)): marker for marker, line in vocabulary.MARKERS.items() for e in line.split()}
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
        chunk = chunks[at]
        root = stems[at]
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
    kept = (vocabulary.NOT, vocabulary.BREAK)
    return [
        (marker if (marker := _MARKERS.get(word.lower())) in kept and marker else word, word)
        for word in words
    ]


def _longest(table: dict[str, str], words: list[str], start: int) -> tuple[str, int]:
    phrase = words[start]
    end = start + 1
    best = (table[phrase], end) if phrase in table else ("", start)
    while phrase in _OPENINGS and end < len(words):
        phrase = f"{phrase} {words[end]}"
        end = end + 1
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


_SHADE_WORDS = frozenset().union(*(words for pair in SHADES for words in pair))


class Stance:
    """A rule as sets of terms.

    A term on both sides ("git" in "git switch, not git checkout") is neither wanted nor forbidden.
    """

    __slots__ = (
        "forbidden",
        "pivot",
        "roles",
        "sequence",
        "shades",
        "strong",
        "terms",
        "text",
        "wanted",
        "written",
    )

    def __init__(self, text: str) -> None:
        words = _name_labels(read(text.rstrip(".!。！ \n")))
        reader = _Reader(words)
        if reader.forbidden and reader.wanted == reader.forbidden:
            # The contrast lies in something that reading drops: "for loops, not while loops".
            words = read_literally(text)
            reader = _Reader(words)
        self.text = text
        self.pivot = _pivot(text)
        self.shades = _shades(text, words)
        self.sequence = tuple(word for word, _ in words if word not in _SILENT)
        self.written = dict(words)
        self.written[vocabulary.FILLER] = " ".join(raw for word, raw in words if word in _STANCE_MARKERS)
        self.terms = frozenset(reader.wanted | reader.forbidden)
        self.forbidden = self.terms - reader.wanted
        self.wanted = self.terms - reader.forbidden if reader.forbidden else self.terms
        self.strong = self._strong_terms()
        self.roles = tuple(reader.roles)

    def _strong_terms(self) -> frozenset[str]:
        """All but the weak terms, unless a side has nothing else: "named exports, not default exports"."""
        if self.terms.isdisjoint(WEAK):
            return self.terms
        strong = self.terms - WEAK
        if self.forbidden and self.forbidden <= WEAK:
            strong |= self.forbidden - VERBS
        if self.forbidden and self.wanted <= WEAK:
            strong |= self.wanted - VERBS
        return strong or self.terms

    def under(self, *markers: str) -> set[str]:
        """The terms of the phrases that these markers open."""
        return {term for marker, term in zip(self.roles[::2], self.roles[1::2]) if marker in markers}


def _shades(text: str, words: list[tuple[str, str]]) -> tuple[str, ...]:
    """What reading drops but might matter: words like "all" and "some", and symbols that stand alone."""
    symbols = [word for word in text.replace("`", "").split() if not word.strip(_SYMBOLS)]
    return tuple(sorted({*symbols, *(raw for _, raw in words if raw in _SHADE_WORDS)}))


def _pivot(text: str) -> tuple[str, ...]:
    """The X and Y of "X, not Y" as written, which matter even when they are words that reading drops."""
    words = text.lower().replace("instead of", "not").replace("rather than", "not").split()
    for at in range(1, len(words) - 1):
        if words[at] in ("not", "over"):
            return words[at - 1].strip(",.!`"), words[at + 1].strip(",.!`")
    return ()


def _name_labels(words: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Mark the number of "ticket 12" as a name, so that it is no rival of "ticket 13"."""
    return [
        (f"#{word}", raw) if at and words[at - 1][0] in LABELS and is_number(word) else (word, raw)
        for at, (word, raw) in enumerate(words)
    ]


class _Reader:
    """Sorts terms by the markers around them, a clause at a time."""

    def __init__(self, words: list[tuple[str, str]]) -> None:
        self.wanted: set[str] = set()
        self.forbidden: set[str] = set()
        self.roles: list[str] = []  # marker and term in turn
        self._start_clause()
        for (word, _), (following, _) in zip(words, [*words[1:], (vocabulary.BREAK, "")]):
            if word == vocabulary.OVER and is_number(following):
                self._take_bound()
            elif word not in _STANCE_MARKERS:
                self._take_term(word)
            elif word != vocabulary.FILLER:
                self._take_marker(word)
        self._settle()

    def _start_clause(self) -> None:
        self._clause: list[tuple[str, bool]] = []
        self._negated = self._just_negated = False
        self._comparing = self._phrase = ""

    def _take_term(self, term: str) -> None:
        self._clause.append((term, self._negated))
        self._just_negated = False
        if self._phrase:
            self.roles += (self._phrase, term)

    def _take_bound(self) -> None:
        """Read "no lines over 80" as "lines max 80"."""
        bound = MAX if self._negated else MIN
        self._turn_clause(negated=False)
        self._take_term(bound)

    def _take_marker(self, marker: str) -> None:
        if marker == vocabulary.BREAK:
            self._settle()
            self._start_clause()
        elif marker in (vocabulary.BEFORE_THAT, vocabulary.AFTER_THAT):
            for term, _ in self._clause:
                self.roles += (
                    vocabulary.BEFORE if marker == vocabulary.BEFORE_THAT else vocabulary.AFTER,
                    term,
                )
            self._settle()
        elif self._take_polarity(marker):
            self._phrase = ""
        elif marker != vocabulary.OUT:
            self._phrase = marker

    def _take_polarity(self, marker: str) -> bool:
        """Apply a marker that changes sides; False if this one does not."""
        if marker == vocabulary.NOT:
            # "never skip the tests" asks for them; "no mocks and no stubs" is two bans.
            self._negated = self._just_negated = not self._just_negated
        elif marker == vocabulary.WITHOUT and self._negated:
            self._turn_clause(negated=False)  # "never push without asking" is "ask, then push"
        elif marker in (vocabulary.INSTEAD_OF, vocabulary.WITHOUT, vocabulary.RATHER):
            self._negated = marker != vocabulary.RATHER
        elif marker == vocabulary.BANNED and self._just_negated:
            self._turn_clause(negated=False)  # "tests are not optional"
        elif marker in (vocabulary.BANNED, vocabulary.BECOMES) or (
            marker == vocabulary.OUT and self._is_placing()
        ):
            self._turn_clause(negated=True)
            self._negated = marker != vocabulary.BECOMES
        elif marker in _TURNS:
            self._comparing = marker
            self._negated = self._negated or marker == vocabulary.REPLACE
        elif marker in _TURNS[self._comparing] and self._clause and (self._comparing or not self._negated):
            self._negated = not self._negated
            self._comparing = ""
        else:
            return False
        return True

    def _is_placing(self) -> bool:
        return any(term in PLACING_VERBS for term, _ in self._clause[:3])

    def _turn_clause(self, *, negated: bool) -> None:
        self._clause = [(term, negated) for term, _ in self._clause]
        self._negated = negated

    def _settle(self) -> None:
        for term, negated in self._clause:
            (self.forbidden if negated else self.wanted).add(term)
        self._clause = []
