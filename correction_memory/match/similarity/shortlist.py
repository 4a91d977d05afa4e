"""Cheap ways to find the few rules worth comparing with a given one."""

from __future__ import annotations

from .words import RIVALS, is_number, spellings, unversioned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .stance import Stance

_SHORTLIST = 24
_MOST_TERMS = 12  # of a long rule, only so many terms are looked up
_BUCKET = 3  # templated rules share keys by the thousand; each key remembers only the latest few
_NEIGHBOURS = 10


def by_substring(rule: Stance, length: int, texts: Sequence[str]) -> list[int]:
    """The texts that hold most of the rule's rarer terms, found without parsing any."""
    lowered = [text.lower() for text in texts]
    everything = "\n".join(lowered)
    scores = [-abs(len(text) - length) * 1e-4 for text in texts]
    for term in sorted(rule.strong, key=lambda term: (-len(term), term))[:_MOST_TERMS]:
        needles = spellings(term.lstrip("#") or term) | {unversioned(term)} | RIVALS.get(term, frozenset())
        holders = {
            at
            for needle in needles
            if needle in everything
            for at, text in enumerate(lowered)
            if needle in text
        }
        weight = 1 + len(holders) ** -0.5 if holders else 0
        for at in holders:
            scores[at] += weight
    return sorted(range(len(texts)), key=scores.__getitem__, reverse=True)[:_SHORTLIST]


class Neighbours:
    """Finds earlier rules whose terms nearly equal a rule's, in constant time."""

    def __init__(self) -> None:
        self._buckets: dict[int, tuple[int, ...]] = {}

    def add(self, number: int, keys: Sequence[int]) -> None:
        for key in keys:
            self._buckets[key] = (number, *self._buckets.get(key, ())[: _BUCKET - 1])

    def near(self, keys: Sequence[int]) -> list[int]:
        """Rules under the first key, then those under the least crowded keys."""
        first, *rest = [self._buckets.get(key, ()) for key in keys]
        found = dict.fromkeys(first)
        for bucket in sorted(filter(None, rest), key=len):
            found.update(dict.fromkeys(bucket))
        return list(found)[:_NEIGHBOURS]


def keys_of(rule: Stance) -> list[int]:
    """Hashes that related rules share: of all terms, of all but one, of each side, and of each contrast."""
    terms = sorted(rule.strong)
    whole = sum(map(hash, terms))
    keys = [whole, sum(hash(_family(term)) for term in terms)]
    if len(terms) > 1:
        keys += [whole - hash(term) for term in terms[: 2 * _MOST_TERMS]]
    chinese = [term for term in rule.sequence if len(term) == 1 and not term.isascii()][: 2 * _MOST_TERMS]
    keys += [whole - hash(one) - hash(other) for one, other in zip(chinese, chinese[1:])]
    wanted = [hash(term) for term in terms if term in rule.wanted]
    forbidden = [hash(term) for term in terms if term in rule.forbidden]
    if wanted and forbidden:
        keys += [sum(wanted), sum(forbidden), *(one + other for one in wanted[:4] for other in forbidden[:4])]
    if any(map(_is_choice, terms)) and len(terms) > 1:
        keys += [keys[1] - hash(term) for term in terms[:_MOST_TERMS] if not _is_choice(term)]
    return list(dict.fromkeys(keys))


def _is_choice(term: str) -> bool:
    return term in RIVALS or is_number(term)


def _family(term: str) -> object:
    return RIVALS.get(term) or ("0" if is_number(term) else unversioned(term))
