"""One rule of a pair, as seen against the other."""

from __future__ import annotations

from . import grammar
from .stance import SCOPE, Stance
from .words import RIVALS, identifiers, is_literal, is_typo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set


class Side:
    __slots__ = ("extra", "refused", "rule", "shared")

    def __init__(self, rule: Stance, other: Stance) -> None:
        self.rule = rule
        self.shared = rule.strong & other.terms
        self.extra = {term for term in rule.strong - other.terms if not _misspelt(term, rule, other)}
        self.refused = rule.strong & rule.wanted & other.forbidden  # wanted here, forbidden there

    def narrowed(self) -> bool:
        """Whether it names a place, occasion or identifier that the other does not."""
        return any(map(is_literal, self.extra)) or not self.extra.isdisjoint(self.rule.under(*SCOPE))


def same_contrast(a: Side, b: Side) -> bool:
    """Whether both say "X, not Y" of the same X and Y."""
    return bool(a.rule.wanted & b.rule.wanted & a.shared and a.rule.forbidden & b.rule.forbidden & a.shared)


def size(terms: Set[str]) -> float:
    """How many words the terms amount to; an unknown Chinese word is about two characters."""
    return sum(1.0 if term.isascii() or len(term) > 1 else 0.5 for term in terms)


def _misspelt(term: str, rule: Stance, other: Stance) -> bool:
    word = rule.written.get(term, "")
    if len(word) < 3 or not word.isalpha():
        return False
    for twin in other.terms - rule.terms:
        if is_typo(word, other.written.get(twin, "")) and not (term in RIVALS and twin in RIVALS):
            are_names = word in identifiers(rule.text) and twin in identifiers(other.text)
            return not are_names and (term in rule.forbidden) == (twin in other.forbidden)
    markers = other.written[grammar.FILLER].split()
    return term not in RIVALS and any(is_typo(word, raw) for raw in markers if raw[0] == word[0])
