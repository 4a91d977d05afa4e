"""What a rule wants and what it forbids."""

from __future__ import annotations

from . import vocabulary
from .vocabulary import LABELS, MAX, MIN, PLACING_VERBS, SHADES, VERBS, WEAK, is_number, read, read_literally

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
_SHADE_WORDS = frozenset().union(*(words for pair in SHADES for words in pair))


class Stance:
    """A rule as sets of terms.

    A term on both sides ("git" in "git switch, not git checkout") is neither wanted nor forbidden.
    """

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
        return {term for marker, term in self.roles if marker in markers}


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
        self.roles: list[tuple[str, str]] = []  # Each term, after the marker that opened its phrase.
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
        self._negated = False
        self._just_negated = False
        self._comparing = ""
        self._phrase = ""

    def _take_term(self, term: str) -> None:
        self._clause.append((term, self._negated))
        self._just_negated = False
        if self._phrase:
            self.roles.append((self._phrase, term))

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
            role = vocabulary.BEFORE if marker == vocabulary.BEFORE_THAT else vocabulary.AFTER
            self.roles += [(role, term) for term, _ in self._clause]
            self._settle()
        elif self._take_polarity(marker):
            self._phrase = ""
        elif marker != vocabulary.OUT:
            self._phrase = marker

    def _take_polarity(self, marker: str) -> bool:
        """Apply a marker that changes sides; False if this one does not."""
        if marker == vocabulary.NOT:
            # "never skip the tests" asks for them; "no mocks and no stubs" is two bans.
            self._just_negated = not self._just_negated
            self._negated = self._just_negated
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
