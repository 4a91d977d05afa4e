"""Cheap ways to find the few rules worth comparing with a given one."""

from __future__ import annotations

from bisect import bisect
from itertools import accumulate, islice

from .words import RIVALS, is_number, spellings, unversioned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from .stance import Stance

_SHORTLIST = 24
_MOST_TERMS = 12  # of a long rule, only so many terms are looked up
_BUCKET = 3  # templated rules share keys by the thousand; each key remembers only the latest few
_NEIGHBOURS = 10


class Texts:
    """Finds those that hold most of a rule's rarer terms, without parsing any."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        lowered = [text.lower() for text in texts]
        self._all = "\n".join(lowered)
        self._lengths = [len(text) for text in lowered]
        self._ends = list(accumulate(length + 1 for length in self._lengths))

    def like(self, rule: Stance, is_wanted: Callable[[int], bool] = lambda at: True) -> list[int]:
        scores = dict.fromkeys(range(len(self._ends)), 0.0) if not rule.strong else {}
        for term in sorted(rule.strong, key=lambda term: (-len(term), term))[:_MOST_TERMS]:
            needles = (
                spellings(term.lstrip("#") or term) | {unversioned(term)} | RIVALS.get(term, frozenset())
            )
            holders = {at for needle in needles for at in self._holding(needle)}
            for at in holders:
                scores[at] = scores.get(at, 0) + 1 + len(holders) ** -0.5
        ranked = sorted(
            scores, key=lambda at: (abs(self._lengths[at] - len(rule.text)) * 1e-4 - scores[at], at)
        )
        return list(islice(filter(is_wanted, ranked), _SHORTLIST))

    def _holding(self, needle: str) -> Iterator[int]:
        found = self._all.find(needle) if self._all else -1
        while found >= 0:
            yield (at := bisect(self._ends, found))
            found = self._all.find(needle, self._ends[at])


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
