"""Whether two rules say the same, contradict each other, or can both hold."""

from __future__ import annotations

from .opposition import contradicts, only_subject_differs, verbs_differ
from .sides import Side, same_contrast, size
from .stance import Stance
from .words import DELETE, PADDING, QUALIFIERS, RIVALS, SHADES, is_literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Relation = Literal["same", "opposite", "different"]

# Rules with more unshared terms than this are about different things, so most pairs cost two set operations.
_MOST_UNSHARED = 5
_SHARED_FOR_EACH_EXTRA = 2


def relation(a: str, b: str) -> Relation:
    """Compare two rules, in English or Chinese. The order of the arguments does not matter."""
    return "same" if a == b else compare(Stance(a), Stance(b))


def compare(a: Stance, b: Stance) -> Relation:
    """`relation`, for rules that are already parsed."""
    if not a.terms or not b.terms or len(a.strong - b.terms) + len(b.strong - a.terms) > _MOST_UNSHARED:
        return "different"
    one, other = Side(a, b), Side(b, a)
    if contradicts(one, other) or contradicts(other, one):
        return "opposite"
    repeats = _repeats(one, other) or _repeats(other, one)
    return "same" if repeats and not _shades_clash(a, b) else "different"


def _shades_clash(a: Stance, b: Stance) -> bool:
    ours, theirs = set(a.shades).difference(b.shades), set(b.shades).difference(a.shades)
    if not ours or not theirs:
        return False
    if not "".join(ours).isalpha() and not "".join(theirs).isalpha():
        return True
    return any((ours & one and theirs & other) or (ours & other and theirs & one) for one, other in SHADES)


def _repeats(a: Side, b: Side) -> bool:
    """Whether `b` says what `a` says, and little more."""
    if not a.shared or a.rule.pivot != b.rule.pivot == a.rule.pivot[::-1]:
        return False
    if a.rule.wanted & b.rule.forbidden and a.rule.forbidden & b.rule.wanted:
        return False
    if same_contrast(a, b):
        return _little_besides_the_contrast(a, b)
    if a.extra or verbs_differ(a, b):
        return False
    if a.refused or b.refused:
        return (not b.extra and bool(a.refused) and only_subject_differs(a, b)) or _bans_what_is_removed(a, b)
    if b.extra and not a.rule.forbidden and b.extra == b.rule.forbidden & b.rule.strong:
        # "use pnpm" and "use pnpm, not npm"
        return (
            size(b.extra) <= 1 and b.rule.wanted >= a.shared and bool(b.rule.pivot or b.extra & RIVALS.keys())
        )
    if bool(a.rule.forbidden) != bool(b.rule.forbidden):
        return False
    return _only_adds_detail(a, b)


def _little_besides_the_contrast(a: Side, b: Side) -> bool:
    extras = a.extra | b.extra
    if any(is_literal(term) or term in RIVALS for term in extras) or (a.narrowed() and b.narrowed()):
        return False
    if any(term in RIVALS for term in a.refused | b.refused):
        return False
    return len(extras) == 2 and size(a.shared) <= 2 if a.extra and b.extra else size(extras) <= 2


def _bans_what_is_removed(a: Side, b: Side) -> bool:
    """Whether the two are like "no unused imports" and "remove unused imports"."""
    return b.extra == {DELETE} and not b.rule.forbidden and a.rule.forbidden >= a.shared


def _only_adds_detail(a: Side, b: Side) -> bool:
    # A weak word may be left out, but not exchanged: "in a new file" is not "in an existing file".
    exchanged = a.rule.terms - b.rule.terms - PADDING - a.rule.strong
    if exchanged and (b.extra or b.rule.terms - a.rule.terms - PADDING - b.rule.strong):
        return False
    if not b.extra:
        return True
    if b.narrowed() or not b.extra.isdisjoint(QUALIFIERS) or any(term in RIVALS for term in b.extra):
        return False
    return size(a.shared) >= _SHARED_FOR_EACH_EXTRA * size(b.extra)
