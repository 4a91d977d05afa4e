"""Duplicates and conflicts among many rules, without comparing every pair."""

from __future__ import annotations

from .compare import compare
from .shortlist import Neighbours, Texts, keys_of
from .stance import Stance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterator, Sequence

_MOST_WORDINGS = 24  # a newcomer is checked against every wording in a group, so their number is capped
_MOST_PARTNERS = 4  # conflicts listed for one text against copies of another


class Clusters:
    """Indexes, in ascending order. A text with very many conflicts lists only a few of them."""

    __slots__ = ("conflicts", "groups", "rule_conflicts")

    def __init__(
        self, groups: list[list[int]], conflicts: list[tuple[int, int]], rule_conflicts: list[tuple[int, int]]
    ) -> None:
        self.groups = groups
        self.conflicts = conflicts
        self.rule_conflicts = rule_conflicts


def with_issue(correction: str, issue: str) -> str:
    """The whole of a rule that was stored in halves, as "use const" with the issue "use var" is."""
    verb, _, wrong = issue.partition(" ")
    is_half = wrong and correction.startswith(verb + " ") and len(issue.split()) == len(correction.split())
    return f"{correction}, don't {issue}" if is_half and issue != correction else correction


def related(text: str, others: Sequence[str]) -> list[tuple[int, str]]:
    """The index and relation of each of `others` that repeats or opposes `text`, closest first."""
    return related_among(text, Texts(others), lambda at: True)


def related_among(text: str, others: Texts, is_wanted: Callable[[int], bool]) -> list[tuple[int, str]]:
    """`related`, for a caller that asks the same texts many times."""
    rule = Stance(text)
    found = []
    for at in others.like(rule, is_wanted):
        other = Stance(others.texts[at])
        verdict = compare(rule, other)
        if verdict != "different":
            found.append((len(rule.terms ^ other.terms), at, verdict))
    return [(at, verdict) for _, at, verdict in sorted(found)]


def cluster(
    texts: Sequence[str], rules: Sequence[str] = (), kinds: Sequence[Hashable] | None = None
) -> Clusters:
    """Group the texts of one kind that say the same, and find those that oppose each other or a rule."""
    if kinds is not None and len(kinds) != len(texts):
        raise ValueError(f"got {len(kinds)} kinds for {len(texts)} texts")
    wordings, live = _wordings(texts), _wordings(rules)
    earlier, live_index = Neighbours(), Neighbours()
    for number, rule in enumerate(live):
        live_index.add(number, keys_of(rule.stance))
    conflicts: set[tuple[int, int]] = set()
    rule_conflicts: set[tuple[int, int]] = set()
    for number, wording in enumerate(wordings):
        keys = keys_of(wording.stance)
        for other in (wordings[near] for near in earlier.near(keys)):
            verdict = compare(wording.stance, other.stance)
            if verdict == "same":
                wording.join(other.group)
            elif verdict == "opposite":
                conflicts.update((min(pair), max(pair)) for pair in wording.pairs_with(other))
        for rule in (live[near] for near in live_index.near(keys)):
            if compare(wording.stance, rule.stance) == "opposite":
                rule_conflicts.update(wording.pairs_with(rule))
        earlier.add(number, keys)
    return Clusters(_groups(wordings, kinds), sorted(conflicts), sorted(rule_conflicts))


class _Wording:
    """The texts that parse alike, which are compared once."""

    __slots__ = ("group", "indexes", "stance")

    def __init__(self, stance: Stance) -> None:
        self.stance = stance
        self.indexes: list[int] = []
        self.group = [self]

    def join(self, group: list[_Wording]) -> None:
        """Merge the groups if every pair across them agrees, so that no chain can link opposites."""
        if group is self.group or len(group) + len(self.group) > _MOST_WORDINGS:
            return
        if all(compare(ours.stance, theirs.stance) == "same" for ours in self.group for theirs in group):
            for member in self.group:
                group.append(member)
                member.group = group

    def pairs_with(self, other: _Wording) -> Iterator[tuple[int, int]]:
        """Pairs in which every copy on either side appears."""
        yield from ((ours, theirs) for ours in self.indexes for theirs in other.indexes[:_MOST_PARTNERS])
        yield from ((self.indexes[0], theirs) for theirs in other.indexes[_MOST_PARTNERS:])


def _wordings(texts: Sequence[str]) -> list[_Wording]:
    by_text: dict[str, _Wording] = {}
    by_parse: dict[Hashable, _Wording] = {}
    for at, text in enumerate(texts):
        if text not in by_text:
            stance = Stance(text)
            parse = (
                (stance.sequence, stance.forbidden, stance.roles, stance.pivot, stance.shades)
                if stance.terms
                else text
            )
            by_text[text] = by_parse.setdefault(parse, _Wording(stance))
        by_text[text].indexes.append(at)
    return list(by_parse.values())


def _groups(wordings: Sequence[_Wording], kinds: Sequence[Hashable] | None) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for wording in wordings:
        for at in wording.indexes:
            groups.setdefault((wording.group[0], kinds[at] if kinds else None), []).append(at)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)
