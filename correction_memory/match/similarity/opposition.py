"""The ways in which two rules can contradict each other."""

from __future__ import annotations

from . import grammar
from .sides import Side, same_contrast, size
from .stance import SCOPE, Stance
from .words import DELETE, LIGHT_VERBS, PLACING_VERBS, RIVALS, VERBS, is_literal, is_number, unversioned

_REVERSED_ROLES = ((grammar.BEFORE, grammar.AFTER), (grammar.TO, grammar.FROM))


def contradicts(a: Side, b: Side) -> bool:
    """Whether `b` undoes `a`. Callers try both orders."""
    if a.refused and b.refused:
        return not (a.narrowed() and b.narrowed()) and size(a.extra | b.extra) <= 3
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


def _forbids_what_is_wanted(wants: Side, bans: Side) -> bool:
    if same_contrast(wants, bans) or only_subject_differs(wants, bans):
        return False
    chosen = wants.rule.wanted - bans.rule.terms
    if any(chosen.intersection(RIVALS.get(term, ())) for term in bans.rule.forbidden - wants.rule.terms):
        return False  # "use named exports" and "no default exports"
    if wants.extra <= wants.rule.forbidden and bans.extra <= bans.rule.wanted:
        if wants.extra and bans.extra:  # "use X, not Y" and "use Z, not X"
            return not bans.narrowed() and not wants.refused.isdisjoint(wants.rule.under(grammar.USE))
        return not verbs_differ(wants, bans)
    extras = wants.extra | bans.extra
    if (wants.extra and bans.extra) or bans.narrowed() or DELETE in extras or any(map(is_literal, extras)):
        return False
    return size(wants.refused) >= 2 * size(extras)


def only_subject_differs(a: Side, b: Side) -> bool:
    """Whether both ban one thing: "keys must not be hardcoded" and "don't hardcode keys"."""
    both_ban = a.rule.forbidden & b.rule.forbidden & a.shared
    if not both_ban or b.refused or not a.refused.isdisjoint(a.rule.under(grammar.USE)):
        return False
    return grammar.BREAK not in a.rule.sequence and not any(term in RIVALS for term in a.refused)


def verbs_differ(a: Side, b: Side) -> bool:
    """Whether a light verb is all that tells two short rules apart: "write tests" and "run tests"."""
    ours, theirs = ([not verbs.isdisjoint(side.rule.terms) for verbs in LIGHT_VERBS] for side in (a, b))
    return any(ours) and any(theirs) and not any(map(min, ours, theirs)) and size(a.shared) <= 2


def _removes_what_is_kept(a: Side, b: Side) -> bool:
    keeps = not b.rule.forbidden and not VERBS.isdisjoint(b.rule.terms - a.rule.terms - LIGHT_VERBS[0])
    return a.extra == {DELETE} and keeps and not a.rule.forbidden and bool(a.shared)


def _rival_choices(a: Side, b: Side) -> bool:
    """Whether the two want different values for the same thing."""
    ours, theirs = a.extra - a.rule.forbidden, b.extra - b.rule.forbidden
    if not ours or not theirs or (len(ours) > 1 and len(theirs) > 1):
        return False
    for one in ours:
        for other in theirs:
            rest, side = (ours - {one}, a) if len(ours) > 1 else (theirs - {other}, b)
            names_another = any(is_literal(term) and not is_number(term) for term in rest)
            if size(rest) > 1 or names_another or not _are_rivals(one, other, a, b):
                continue
            if side.shared or rest.isdisjoint(side.rule.under(*SCOPE)):
                return True
    return False


def _are_rivals(one: str, other: str, a: Side, b: Side) -> bool:
    if is_number(one) and is_number(other):
        return bool(a.shared)
    if is_literal(one) and is_literal(other) and one not in RIVALS:
        return unversioned(one) == unversioned(other) or (_is_place(one, a) and _is_place(other, b))
    if one in RIVALS and other in RIVALS:
        # In "use tabs in Go" and "use tabs in Rust", the choice is tabs; the rest says where.
        says_where = one in a.rule.under(grammar.WHERE, grammar.FOR) and a.shared & a.rule.under(grammar.USE)
        return other in RIVALS[one] and not says_where
    if len(a.extra) + len(b.extra) > 2 or not a.shared or not a.shared <= a.rule.wanted & b.rule.wanted:
        return False
    return _is_chosen_tool(one, a.rule) and _is_chosen_tool(other, b.rule)


def _is_place(term: str, side: Side) -> bool:
    puts_or_is = not PLACING_VERBS.isdisjoint(side.rule.terms) or term in side.rule.under(grammar.USE)
    return "/" in term and bool(side.shared) and puts_or_is


def _is_chosen_tool(term: str, rule: Stance) -> bool:
    """Whether the term stands where a tool would: "build with X", "use X for mail", "our ORM is X"."""
    if rule.under(grammar.WITH) == {term}:
        return not is_literal(term)
    is_name = term in RIVALS or rule.written.get(term, "") not in rule.text  # only ever capitalised
    return is_name and term in rule.under(grammar.USE) and not rule.under(grammar.WHERE)


def _roles_differ(a: Stance, b: Stance) -> bool:
    """Whether the same terms play other parts: "lint before test" and "test before lint"."""
    if any(a.under(one) & b.under(other) and not a.under(other) for one, other in _REVERSED_ROLES):
        return not (a.under(grammar.BEFORE) & b.under(grammar.BEFORE))
    for marker in (grammar.BEFORE, grammar.AFTER, grammar.TO):
        ours, theirs = a.under(marker), b.under(marker)
        if (ours - theirs - VERBS) & b.terms and (theirs - ours - VERBS) & a.terms:
            return True
    return _two_terms_exchanged(a, b)


def _two_terms_exchanged(a: Stance, b: Stance) -> bool:
    ours, theirs = a.sequence, b.sequence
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
