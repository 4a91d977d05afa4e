"""Finds, among many rules, those that repeat or oppose one another, and those that some words speak of."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from ..store.records import Record
from ..text.terms import normalise, terms_of
from .comparison import Relation, compare
from .stance import SCOPE, Stance
from .vocabulary import RIVALS, is_number, spellings, unversioned

_SHORTLIST = 24
_MOST_TERMS = 12  # of a long rule, only so many terms are looked up
_BUCKET = 3  # templated rules share keys by the thousand; each key remembers only the latest few
_NEIGHBOURS = 10
_MOST_WORDINGS = 24  # a newcomer is checked against every wording in a group, so their number is capped
_MOST_PARTNERS = 4  # conflicts listed for one text against copies of another

_OMITTED = r"(?i)\b(?:forg[eo]t\w*|skipp?\w*|didn['’]?t|did not|not|never)\b|忘了|忘记|没有?"
_BLAME = r"\b(?:why|again|still|just|ugh|once)\b|[你又还]|怎么|为什么"
_FRAME = r"(?i)\b(?:actually|rules?|about|regarding)\b|关于|的?规则|那条"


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
            at = bisect(self._ends, found)
            yield at
            found = self._all.find(needle, self._ends[at])


class _Neighbours:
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


def _keys_of(rule: Stance) -> list[int]:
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


def relation(a: str, b: str) -> Relation:
    """Compare two rules, in English or Chinese. The order of the arguments does not matter."""
    return "same" if a == b else compare(Stance(a), Stance(b))


class Clusters(NamedTuple):
    """Indexes, in ascending order. A text with very many conflicts lists only a few of them."""

    groups: list[list[int]]
    conflicts: list[tuple[int, int]]
    rule_conflicts: list[tuple[int, int]]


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
    wordings = _wordings(texts)
    live = _wordings(rules)
    earlier = _Neighbours()
    live_index = _Neighbours()
    for number, rule in enumerate(live):
        live_index.add(number, _keys_of(rule.stance))
    conflicts: set[tuple[int, int]] = set()
    rule_conflicts: set[tuple[int, int]] = set()
    for number, wording in enumerate(wordings):
        keys = _keys_of(wording.stance)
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


def broken_by(rules: Sequence[Record], complaint: str) -> Record | None:
    """Return the rule that "you used npm again" or "you forgot the tests" says was broken."""
    words = Stance(re.sub(f"{_OMITTED}|{_BLAME}", " ", complaint))
    return _best(rules, words, _is_wanted if re.search(_OMITTED, complaint) else _is_banned)


def described(records: Iterable[Record], description: str) -> list[Record]:
    """Return those that have every word of a description such as "the emoji rule", in any of its forms."""
    words = re.sub(_FRAME, " ", description).strip(" \"'“”`.")
    terms = set(terms_of(words)[0])
    phrase = normalise(words).removeprefix("the ")
    records = list(records)
    if exact := [record for record in records if normalise(record["correction"]) == normalise(description)]:
        return exact

    def fits(text: str) -> bool:
        # Words such as "any" have no term, and one Chinese character has no pair.
        if terms:
            return terms <= set(terms_of(text)[0])
        return (
            phrase not in ("", "it", "that", "this", "them", "the")
            and re.search(rf"(?a)(?<!\w){re.escape(phrase)}(?!\w)", normalise(text)) is not None
        )

    return [record for record in records if fits(f"{record['correction']}\n{record['issue']}")]


def _is_wanted(subject: frozenset[str], rule: Stance) -> bool:
    return subject <= rule.wanted


def _is_banned(subject: frozenset[str], rule: Stance) -> bool:
    banned = rule.forbidden & rule.strong
    if banned and banned <= subject:
        return True
    return subject <= banned and bool(subject - rule.under(*SCOPE))


def _best(
    rules: Sequence[Record], words: Stance, fits: Callable[[frozenset[str], Stance], bool]
) -> Record | None:
    subject = words.strong
    texts = [rule["correction"] for rule in rules]
    ranked = []
    for at in Texts(texts).like(words) if subject else ():
        stance = Stance(texts[at])
        if fits(subject, stance):
            ranked.append((len(stance.strong ^ subject), at))
    ranked.sort()
    is_clear = len(ranked) == 1 or (len(ranked) > 1 and ranked[0][0] < ranked[1][0])
    return rules[ranked[0][1]] if is_clear else None
