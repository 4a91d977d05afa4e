"""What a rule wants and what it forbids."""

from __future__ import annotations

from . import grammar
from .words import LABELS, MAX, MIN, PLACING_VERBS, SHADES, VERBS, WEAK, is_number, read, read_literally

_MARKERS = frozenset(grammar.MARKERS)
_SILENT = (grammar.FILLER, grammar.USE)
_SHADE_WORDS = frozenset().union(*(words for pair in SHADES for words in pair))
_SYMBOLS = "'\"-*/#;:%$\\^~_"
# What a term is to the rule depends on the marker that opened its phrase.
SCOPE = (grammar.WHERE, grammar.FOR, grammar.TO, grammar.FROM, grammar.BEFORE, grammar.AFTER)
# A comparison, and the markers that bring in its other side.
_TURNS = {
    grammar.PREFER: (grammar.OVER, grammar.TO),
    grammar.REPLACE: (grammar.TO, grammar.WITH, grammar.FOR),
    grammar.MOVED_TO: (grammar.FROM, grammar.OVER),
    "": (grammar.OVER,),
}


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
        self.written[grammar.FILLER] = " ".join(raw for word, raw in words if word in _MARKERS)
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
        for (word, _), (following, _) in zip(words, [*words[1:], (grammar.BREAK, "")]):
            if word == grammar.OVER and is_number(following):
                self._take_bound()
            elif word not in _MARKERS:
                self._take_term(word)
            elif word != grammar.FILLER:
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
        if marker == grammar.BREAK:
            self._settle()
            self._start_clause()
        elif marker in (grammar.BEFORE_THAT, grammar.AFTER_THAT):
            for term, _ in self._clause:
                self.roles += (grammar.BEFORE if marker == grammar.BEFORE_THAT else grammar.AFTER, term)
            self._settle()
        elif self._take_polarity(marker):
            self._phrase = ""
        elif marker != grammar.OUT:
            self._phrase = marker

    def _take_polarity(self, marker: str) -> bool:
        """Apply a marker that changes sides; False if this one does not."""
        if marker == grammar.NOT:
            # "never skip the tests" asks for them; "no mocks and no stubs" is two bans.
            self._negated = self._just_negated = not self._just_negated
        elif marker == grammar.WITHOUT and self._negated:
            self._turn_clause(negated=False)  # "never push without asking" is "ask, then push"
        elif marker in (grammar.INSTEAD_OF, grammar.WITHOUT, grammar.RATHER):
            self._negated = marker != grammar.RATHER
        elif marker == grammar.BANNED and self._just_negated:
            self._turn_clause(negated=False)  # "tests are not optional"
        elif marker in (grammar.BANNED, grammar.BECOMES) or (marker == grammar.OUT and self._is_placing()):
            self._turn_clause(negated=True)
            self._negated = marker != grammar.BECOMES
        elif marker in _TURNS:
            self._comparing = marker
            self._negated = self._negated or marker == grammar.REPLACE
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
