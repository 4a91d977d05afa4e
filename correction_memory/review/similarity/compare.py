"""Whether two rules say the same, contradict each other, or can both hold."""

from __future__ import annotations

from correction_memory.review.similarity import grammar
from correction_memory.review.similarity.stance import Stance
from correction_memory.review.similarity.words import RIVALS, WEAK, is_literal, is_number, is_typo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set
    from typing import Literal

    Relation = Literal["same", "opposite", "different"]

# Past this many unshared terms no test below can succeed, so most pairs cost two set operations.
_MOST_UNSHARED = 6


def relation(a: str, b: str) -> Relation:
    """Compare two rules, in English or Chinese. The order of the arguments does not matter."""
    return "same" if a == b else compare(Stance(a), Stance(b))


def compare(a: Stance, b: Stance) -> Relation:
    """`relation`, for rules that are already parsed."""
    only_a, only_b = a.strong - b.terms, b.strong - a.terms
    if not a.terms or not b.terms or len(only_a) + len(only_b) > _MOST_UNSHARED:
        return "different"
    one, other = _Side(a, b, only_a), _Side(b, a, only_b)
    if _contradicts(one, other) or _contradicts(other, one):
        return "opposite"
    return "same" if _repeats(one, other) or _repeats(other, one) else "different"


class _Side:
    """One rule of a pair, as seen against the other."""

    __slots__ = ("extra", "refused", "rule", "shared")

    def __init__(self, rule: Stance, other: Stance, unshared: Set[str]) -> None:
        self.rule = rule
        self.extra = {term for term in unshared if not _misspelt(term, rule, other)}
        self.shared = rule.strong & other.terms
        self.refused = rule.strong & rule.wanted & other.forbidden

    def narrowed(self) -> bool:
        """Whether it names a place, occasion or identifier that the other does not."""
        return any(term in self.rule.scope or is_literal(term) for term in self.extra)


def _misspelt(term: str, rule: Stance, other: Stance) -> bool:
    word = rule.written[term]
    if len(word) < 3 or not word.isalpha():
        return False
    known = term in RIVALS or term in WEAK
    for twin in other.terms - rule.terms:
        if not (known and twin in RIVALS) and is_typo(word, other.written[twin]):
            return (term in rule.forbidden) == (twin in other.forbidden)
    return not known and any(is_typo(word, marker) for marker in other.written[grammar.FILLER].split())


def _contradicts(a: _Side, b: _Side) -> bool:
    if a.refused and b.refused:
        return not (a.narrowed() and b.narrowed()) and not _same_contrast(a, b, by_rivals=True)
    if a.refused:
        return _forbids_what_is_wanted(a, b)
    return _rival_choices(a, b) or (not a.extra and not b.extra and _reordered(a.rule, b.rule))


def _same_contrast(a: _Side, b: _Side, *, by_rivals: bool = False) -> bool:
    """Whether both say "X, not Y" of the same X and Y."""
    wanted = a.rule.wanted & b.rule.wanted & a.shared
    forbidden = a.rule.forbidden & b.rule.forbidden & a.shared
    if by_rivals:
        return any(RIVALS.get(term, frozenset()) & forbidden for term in wanted)
    return bool(wanted and forbidden)


def _forbids_what_is_wanted(wants: _Side, bans: _Side) -> bool:
    banned = (bans.rule.forbidden & bans.rule.strong) - bans.extra
    if banned & wants.rule.forbidden and bans.rule.wanted & wants.rule.wanted & wants.shared:
        return False  # the same contrast, with its subject named in the other half
    if not wants.extra - wants.rule.forbidden and not bans.extra - bans.rule.wanted:
        return not (bans.extra and wants.extra) or not bans.narrowed()
    extras = wants.extra | bans.extra
    one_sided = not (wants.extra and bans.extra)
    if bans.narrowed() or any(map(is_literal, extras)):
        return False
    return one_sided and _size(wants.refused) >= 2 * _size(extras)


def _rival_choices(a: _Side, b: _Side) -> bool:
    """Whether the two want different values for the same thing."""
    ours, theirs = a.extra - a.rule.forbidden, b.extra - b.rule.forbidden
    if not ours or not theirs or (a.extra - ours and b.extra - theirs and not a.shared):
        return False
    for one in ours:
        for other in theirs:
            if _are_rivals(one, other, a, b) and _same_subject(ours - {one}, theirs - {other}, a, b):
                return True
    return False


def _are_rivals(one: str, other: str, a: _Side, b: _Side) -> bool:
    if is_number(one) and is_number(other):
        return bool(a.shared)
    if one in RIVALS and other in RIVALS:
        return other in RIVALS[one]
    return (
        bool(a.shared) and a.rule.means == (one,) and b.rule.means == (other,) and not is_literal(one + other)
    )


def _same_subject(ours: Set[str], theirs: Set[str], a: _Side, b: _Side) -> bool:
    if ours and theirs:
        return False
    rest, side = (ours, a) if ours else (theirs, b)
    return (
        _size(rest) <= 1
        and not any(map(is_literal, rest))
        and (bool(side.shared) or rest.isdisjoint(side.rule.scope))
    )


def _reordered(a: Stance, b: Stance) -> bool:
    """Whether the same terms have changed roles: "lint before test" against "test before lint"."""
    if set(a.early) & set(b.late) & a.strong:
        return not (a.forbidden or b.forbidden)
    if (
        a.late
        and b.late
        and not set(a.late) & set(b.late)
        and set(a.late) & b.strong
        and set(b.late) & a.strong
    ):
        return True
    if len(a.sequence) != len(b.sequence):
        return False
    moved = [at for at, word in enumerate(a.sequence) if word != b.sequence[at]]
    if len(moved) != 2:
        return False
    first, last = moved
    exchanged = (a.sequence[first], a.sequence[last]) == (b.sequence[last], b.sequence[first])
    return exchanged and not a.terms.issuperset(a.sequence[first:last]) and a.sequence[first] in a.strong


def _repeats(a: _Side, b: _Side) -> bool:
    """Whether `b` says what `a` says, and little more."""
    extras = a.extra | b.extra
    if not a.shared or (a.refused and b.refused and not _same_contrast(a, b, by_rivals=True)):
        return False
    if _same_contrast(a, b):
        if any(is_literal(term) or term in RIVALS for term in extras) or (a.narrowed() and b.narrowed()):
            return False
        return _size(extras) <= 2 if not (a.extra and b.extra) else _size(a.shared) <= 2 and len(extras) == 2
    if a.refused or b.refused or a.extra:
        return False
    if b.extra and not a.rule.forbidden and b.extra == b.rule.forbidden & b.rule.strong:
        return True  # "use pnpm" and "use pnpm, not npm"
    if bool(a.rule.forbidden) != bool(b.rule.forbidden):
        return False
    if not b.extra:
        return _size(a.shared) >= 2 or not _weak_words_differ(a.rule, b.rule)
    return not b.narrowed() and b.extra.isdisjoint(RIVALS) and _size(a.shared) >= 3 * _size(b.extra)


def _weak_words_differ(a: Stance, b: Stance) -> bool:
    return len(a.terms - b.terms) > 1 and len(b.terms - a.terms) > 1


def _size(terms: Set[str]) -> float:
    """How many words the terms amount to; an unknown Chinese word is about two characters."""
    return sum(1.0 if term.isascii() or len(term) > 1 else 0.5 for term in terms)
