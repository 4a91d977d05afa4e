"""Tells whether two rules say the same, contradict each other, or can both hold."""

from __future__ import annotations

from collections.abc import Set
from typing import Literal

from . import vocabulary
from .stance import SCOPE, Stance
from .vocabulary import (
    DELETE,
    LIGHT_VERBS,
    PADDING,
    PLACING_VERBS,
    QUALIFIERS,
    RIVALS,
    SHADES,
    VERBS,
    identifiers,
    is_literal,
    is_number,
    unversioned,
)

Relation = Literal["same", "opposite", "different"]

_REVERSED_ROLES = ((vocabulary.BEFORE, vocabulary.AFTER), (vocabulary.TO, vocabulary.FROM))

# Rules with more unshared terms than this are about different things, so most pairs cost two set operations.
_MOST_UNSHARED = 5
_SHARED_FOR_EACH_EXTRA = 2


def compare(a: Stance, b: Stance) -> Relation:
    """`relation`, for rules that are already parsed."""
    if not a.terms or not b.terms or len(a.strong - b.terms) + len(b.strong - a.terms) > _MOST_UNSHARED:
        return "different"
    one = _Side(a, b)
    other = _Side(b, a)
    if _contradicts(one, other) or _contradicts(other, one):
        return "opposite"
    repeats = _repeats(one, other) or _repeats(other, one)
    return "same" if repeats and not _shades_clash(a, b) else "different"


class _Side:
    """One rule as it looks beside another."""

    def __init__(self, rule: Stance, other: Stance) -> None:
        self.rule = rule
        self.shared = rule.strong & other.terms
        self.extra = {term for term in rule.strong - other.terms if not _misspelt(term, rule, other)}
        self.refused = rule.strong & rule.wanted & other.forbidden  # wanted here, forbidden there

    def narrowed(self) -> bool:
        """Whether it names a place, occasion or identifier that the other does not."""
        return any(map(is_literal, self.extra)) or not self.extra.isdisjoint(self.rule.under(*SCOPE))


def _same_contrast(a: _Side, b: _Side) -> bool:
    """Whether both say "X, not Y" of the same X and Y."""
    return bool(a.rule.wanted & b.rule.wanted & a.shared and a.rule.forbidden & b.rule.forbidden & a.shared)


def _size(terms: Set[str]) -> float:
    """How many words the terms amount to; an unknown Chinese word is about two characters."""
    return sum(1.0 if term.isascii() or len(term) > 1 else 0.5 for term in terms)


def _misspelt(term: str, rule: Stance, other: Stance) -> bool:
    word = rule.written.get(term, "")
    if len(word) < 3 or not word.isalpha():
        return False
    for twin in other.terms - rule.terms:
        if _is_typo(word, other.written.get(twin, "")) and not (term in RIVALS and twin in RIVALS):
            are_names = word in identifiers(rule.text) and twin in identifiers(other.text)
            return not are_names and (term in rule.forbidden) == (twin in other.forbidden)
    markers = other.written[vocabulary.FILLER].split()
    return term not in RIVALS and any(_is_typo(word, raw) for raw in markers if raw[0] == word[0])


def _contradicts(a: _Side, b: _Side) -> bool:
    """Whether `b` undoes `a`. Callers try both orders."""
    if a.refused and b.refused:
        return not (a.narrowed() and b.narrowed()) and _size(a.extra | b.extra) <= 3
    if a.refused:
        return _forbids_what_is_wanted(a, b)
    if not a.extra and not b.extra and a.rule.pivot != b.rule.pivot == a.rule.pivot[::-1]:
        return True
    if b.refused:
        return False
    if a.extra and b.extra:
        return _rival_choices(a, b)
    if a.extra:
        return _removes_what_is_kept(a, b)
    return not b.extra and _roles_differ(a.rule, b.rule)


def _forbids_what_is_wanted(wants: _Side, bans: _Side) -> bool:
    if _same_contrast(wants, bans) or _only_subject_differs(wants, bans):
        return False
    chosen = wants.rule.wanted - bans.rule.terms
    if any(chosen.intersection(RIVALS.get(term, ())) for term in bans.rule.forbidden - wants.rule.terms):
        return False  # "use named exports" and "no default exports"
    if wants.extra <= wants.rule.forbidden and bans.extra <= bans.rule.wanted:
        if wants.extra and bans.extra:  # "use X, not Y" and "use Z, not X"
            return not bans.narrowed() and not wants.refused.isdisjoint(wants.rule.under(vocabulary.USE))
        return not _verbs_differ(wants, bans)
    extras = wants.extra | bans.extra
    if (wants.extra and bans.extra) or bans.narrowed() or DELETE in extras or any(map(is_literal, extras)):
        return False
    return _size(wants.refused) >= 2 * _size(extras)


def _only_subject_differs(a: _Side, b: _Side) -> bool:
    """Whether both ban one thing: "keys must not be hardcoded" and "don't hardcode keys"."""
    both_ban = a.rule.forbidden & b.rule.forbidden & a.shared
    if not both_ban or b.refused or not a.refused.isdisjoint(a.rule.under(vocabulary.USE)):
        return False
    return vocabulary.BREAK not in a.rule.sequence and not any(term in RIVALS for term in a.refused)


def _verbs_differ(a: _Side, b: _Side) -> bool:
    """Whether a light verb is all that tells two short rules apart: "write tests" and "run tests"."""
    ours = {verbs for verbs in LIGHT_VERBS if verbs & a.rule.terms}
    theirs = {verbs for verbs in LIGHT_VERBS if verbs & b.rule.terms}
    return bool(ours and theirs) and ours.isdisjoint(theirs) and _size(a.shared) <= 2


def _removes_what_is_kept(a: _Side, b: _Side) -> bool:
    keeps = not b.rule.forbidden and not VERBS.isdisjoint(b.rule.terms - a.rule.terms - LIGHT_VERBS[0])
    return a.extra == {DELETE} and keeps and not a.rule.forbidden and bool(a.shared)


def _rival_choices(a: _Side, b: _Side) -> bool:
    """Whether the two want different values for the same thing."""
    ours = a.extra - a.rule.forbidden
    theirs = b.extra - b.rule.forbidden
    if not ours or not theirs or (len(ours) > 1 and len(theirs) > 1):
        return False
    for one in ours:
        for other in theirs:
            rest, side = (ours - {one}, a) if len(ours) > 1 else (theirs - {other}, b)
            names_another = any(is_literal(term) and not is_number(term) for term in rest)
            if _size(rest) > 1 or names_another or not _are_rivals(one, other, a, b):
                continue
            if side.shared or rest.isdisjoint(side.rule.under(*SCOPE)):
                return True
    return False


def _are_rivals(one: str, other: str, a: _Side, b: _Side) -> bool:
    if is_number(one) and is_number(other):
        return bool(a.shared)
    if is_literal(one) and is_literal(other) and one not in RIVALS:
        return unversioned(one) == unversioned(other) or (_is_place(one, a) and _is_place(other, b))
    if one in RIVALS and other in RIVALS:
        # In "use tabs in Go" and "use tabs in Rust", the choice is tabs; the rest says where.
        says_where = one in a.rule.under(vocabulary.WHERE, vocabulary.FOR) and a.shared & a.rule.under(
            vocabulary.USE
        )
        return other in RIVALS[one] and not says_where
    if len(a.extra) + len(b.extra) > 2 or not a.shared or not a.shared <= a.rule.wanted & b.rule.wanted:
        return False
    return _is_chosen_tool(one, a.rule) and _is_chosen_tool(other, b.rule)


def _is_place(term: str, side: _Side) -> bool:
    puts_or_is = not PLACING_VERBS.isdisjoint(side.rule.terms) or term in side.rule.under(vocabulary.USE)
    return "/" in term and bool(side.shared) and puts_or_is


def _is_chosen_tool(term: str, rule: Stance) -> bool:
    """Whether the term stands where a tool would: "build with X", "use X for mail", "our ORM is X"."""
    if rule.under(vocabulary.WITH) == {term}:
        return not is_literal(term)
    is_name = term in RIVALS or rule.written.get(term, "") not in rule.text  # only ever capitalised
    return is_name and term in rule.under(vocabulary.USE) and not rule.under(vocabulary.WHERE)


def _roles_differ(a: Stance, b: Stance) -> bool:
    """Whether the same terms play other parts: "lint before test" and "test before lint"."""
    if any(a.under(one) & b.under(other) and not a.under(other) for one, other in _REVERSED_ROLES):
        return not (a.under(vocabulary.BEFORE) & b.under(vocabulary.BEFORE))
    for marker in (vocabulary.BEFORE, vocabulary.AFTER, vocabulary.TO):
        ours = a.under(marker)
        theirs = b.under(marker)
        if (ours - theirs - VERBS) & b.terms and (theirs - ours - VERBS) & a.terms:
            return True
    return _two_terms_exchanged(a, b)


def _two_terms_exchanged(a: Stance, b: Stance) -> bool:
    ours = a.sequence
    theirs = b.sequence
    moved = [at for at, (one, other) in enumerate(zip(ours, theirs)) if one != other]
    if len(ours) != len(theirs) or len(moved) != 2:
        return False
    first, last = moved
    exchanged = (ours[first], ours[last]) == (theirs[last], theirs[first])
    are_choices = ours[last] in RIVALS.get(ours[first], ()) or (
        is_number(ours[first]) and is_number(ours[last])
    )
    across_a_marker = not a.terms.issuperset(ours[first:last])
    return exchanged and a.strong >= {ours[first], ours[last]} and (are_choices or across_a_marker)


def _shades_clash(a: Stance, b: Stance) -> bool:
    ours = set(a.shades).difference(b.shades)
    theirs = set(b.shades).difference(a.shades)
    if not ours or not theirs:
        return False
    if not "".join(ours).isalpha() and not "".join(theirs).isalpha():
        return True
    return any((ours & one and theirs & other) or (ours & other and theirs & one) for one, other in SHADES)


def _repeats(a: _Side, b: _Side) -> bool:
    """Whether `b` says what `a` says, and little more."""
    if not a.shared or a.rule.pivot != b.rule.pivot == a.rule.pivot[::-1]:
        return False
    if a.rule.wanted & b.rule.forbidden and a.rule.forbidden & b.rule.wanted:
        return False
    if _same_contrast(a, b):
        return _little_besides_the_contrast(a, b)
    if a.extra or _verbs_differ(a, b):
        return False
    if a.refused or b.refused:
        return (not b.extra and bool(a.refused) and _only_subject_differs(a, b)) or _bans_what_is_removed(
            a, b
        )
    if b.extra and not a.rule.forbidden and b.extra == b.rule.forbidden & b.rule.strong:
        # "use pnpm" and "use pnpm, not npm"
        return (
            _size(b.extra) <= 1
            and b.rule.wanted >= a.shared
            and bool(b.rule.pivot or b.extra & RIVALS.keys())
        )
    if bool(a.rule.forbidden) != bool(b.rule.forbidden):
        return False
    return _only_adds_detail(a, b)


def _little_besides_the_contrast(a: _Side, b: _Side) -> bool:
    extras = a.extra | b.extra
    if any(is_literal(term) or term in RIVALS for term in extras) or (a.narrowed() and b.narrowed()):
        return False
    if any(term in RIVALS for term in a.refused | b.refused):
        return False
    return len(extras) == 2 and _size(a.shared) <= 2 if a.extra and b.extra else _size(extras) <= 2


def _bans_what_is_removed(a: _Side, b: _Side) -> bool:
    """Whether the two are like "no unused imports" and "remove unused imports"."""
    return b.extra == {DELETE} and not b.rule.forbidden and a.rule.forbidden >= a.shared


def _only_adds_detail(a: _Side, b: _Side) -> bool:
    # A weak word may be left out, but not exchanged: "in a new file" is not "in an existing file".
    exchanged = a.rule.terms - b.rule.terms - PADDING - a.rule.strong
    if exchanged and (b.extra or b.rule.terms - a.rule.terms - PADDING - b.rule.strong):
        return False
    if not b.extra:
        return True
    if b.narrowed() or not b.extra.isdisjoint(QUALIFIERS) or any(term in RIVALS for term in b.extra):
        return False
    return _size(a.shared) >= _SHARED_FOR_EACH_EXTRA * _size(b.extra)


def _is_typo(one: str, other: str) -> bool:
    """Whether two words differ by a slip. Short words get less room: "test" is not "text"."""
    if one[:1] != other[:1]:
        return False
    if len(one) > len(other):
        return _is_typo(other, one)
    if len(one) < 3 or len(other) - len(one) > 1 or not (one + other).isalpha():
        return False
    at = next((i for i, letter in enumerate(one) if letter != other[i]), len(one))
    if len(one) < len(other):
        is_suffix = at == len(one) <= 5 and other[-1] != other[-2]  # "http" and "https"
        return len(one) >= 4 and one[at:] == other[at + 1 :] and not is_suffix
    swapped = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    return swapped or (len(one) >= 8 and at > 1 and one[at + 1 :] == other[at + 1 :])
