"""What a rule wants and what it forbids."""

from __future__ import annotations

from correction_memory.review.similarity import grammar
from correction_memory.review.similarity.words import LABELS, WEAK, is_number, read

_MARKERS = frozenset(grammar.MARKERS)
_OPENS_SCOPE = frozenset((grammar.WHERE, grammar.TO, grammar.BEFORE, grammar.AFTER, grammar.OVER))


class Stance:
    """A rule as sets of terms. A term on both sides ("git" in "git switch, not git checkout") is on neither."""

    __slots__ = (
        "early",
        "forbidden",
        "late",
        "means",
        "scope",
        "sequence",
        "strong",
        "terms",
        "wanted",
        "written",
    )

    def __init__(self, text: str) -> None:
        words = _name_labels(read(text))
        reader = _Reader()
        for word, _ in words:
            reader.take(word)
        reader.take(grammar.BREAK)
        self.sequence = tuple(word for word, _ in words if word != grammar.FILLER)
        self.written = dict(words)
        self.written[grammar.FILLER] = " ".join(raw for word, raw in words if word in _MARKERS)
        self.terms = frozenset(reader.wanted | reader.forbidden)
        self.strong = self.terms - WEAK or self.terms
        self.wanted = self.terms - reader.forbidden
        self.forbidden = self.terms - reader.wanted
        self.scope = tuple(reader.scope)
        self.means = tuple(reader.means)
        self.early = tuple(reader.early)
        self.late = tuple(reader.late)


def _name_labels(words: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Mark the number of "ticket 12" as a name, so that it is no rival of "ticket 13"."""
    return [
        (f"#{word}", raw) if at and words[at - 1][0] in LABELS and is_number(word) else (word, raw)
        for at, (word, raw) in enumerate(words)
    ]


class _Reader:
    """Sorts terms by the markers around them, a clause at a time."""

    def __init__(self) -> None:
        self.wanted: set[str] = set()
        self.forbidden: set[str] = set()
        self.scope: list[str] = []  # where the rule holds
        self.means: list[str] = []  # what follows "with"
        self.early: list[str] = []  # what must happen first
        self.late: list[str] = []
        self._start_clause()

    def _start_clause(self) -> None:
        self._clause: list[tuple[str, bool]] = []
        self._negated = False
        self._just_negated = False
        self._comparing = ""
        self._phrase = ""
        self._timing = ""

    def take(self, word: str) -> None:
        if word not in _MARKERS:
            self._take_term(word)
        elif word == grammar.BREAK:
            for term, negated in self._clause:
                (self.forbidden if negated else self.wanted).add(term)
            self._start_clause()
        elif word != grammar.FILLER:
            self._take_timing(word)
            if self._take_polarity(word):
                self._phrase = self._timing = ""
            else:
                self._phrase = word

    def _take_term(self, term: str) -> None:
        self._clause.append((term, self._negated))
        self._just_negated = False
        if self._phrase in _OPENS_SCOPE:
            self.scope.append(term)
        elif self._phrase == grammar.WITH:
            self.means.append(term)
        if self._timing:
            (self.late if self._timing == grammar.BEFORE else self.early).append(term)

    def _take_timing(self, marker: str) -> None:
        if marker in (grammar.BEFORE, grammar.AFTER):
            self._timing = marker
        elif marker in (grammar.BEFORE_THAT, grammar.AFTER_THAT):
            event = [term for term, _ in self._clause]
            (self.late if marker == grammar.BEFORE_THAT else self.early).extend(event)
            self.scope += event
            self.wanted.update(term for term, negated in self._clause if not negated)
            self.forbidden.update(term for term, negated in self._clause if negated)
            self._clause = []

    def _take_polarity(self, marker: str) -> bool:
        """Apply a marker that changes sides; False if this one does not."""
        if marker == grammar.NOT:
            # "never skip the tests" asks for them; "no mocks and no stubs" is two bans.
            self._negated = not (self._negated and self._just_negated)
            self._just_negated = self._negated
        elif marker in (grammar.WITHOUT, grammar.UNLESS) and self._negated:
            self._turn_clause(negated=False)  # "never push without asking" is "ask, then push"
        elif marker in (grammar.INSTEAD_OF, grammar.WITHOUT, grammar.UNLESS):
            self._negated = True
        elif marker == grammar.RATHER:
            self._negated = False
        elif marker == grammar.BANNED:
            self._turn_clause(negated=True)
        elif marker in (grammar.PREFER, grammar.REPLACE):
            self._comparing = marker
            self._negated = self._negated or marker == grammar.REPLACE
        elif self._ends_comparison(marker):
            self._negated = not self._negated
            self._comparing = ""
        else:
            return False
        return True

    def _ends_comparison(self, marker: str) -> bool:
        if not self._clause:
            return False
        if self._comparing == grammar.REPLACE:
            return marker in (grammar.TO, grammar.WITH)
        return marker == grammar.OVER or (marker == grammar.TO and self._comparing == grammar.PREFER)

    def _turn_clause(self, *, negated: bool) -> None:
        (self.forbidden if negated else self.wanted).update(term for term, _ in self._clause)
        self._clause = []
        self._negated = negated
