"""Whether two rules say the same, contradict each other, or can both hold."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import accumulate, islice
from typing import Literal

from . import vocabulary
from .stance import (
    DELETE,
    LIGHT_VERBS,
    PADDING,
    PLACING_VERBS,
    QUALIFIERS,
    RIVALS,
    SCOPE,
    SHADES,
    VERBS,
    Stance,
    identifiers,
    is_literal,
    is_number,
    is_typo,
    spellings,
    unversioned,
)

Relation = Literal["same", "opposite", "different"]

_REVERSED_ROLES = ((vocabulary.BEFORE, vocabulary.AFTER), (vocabulary.TO, vocabulary.FROM))

_SHORTLIST = 24
_MOST_TERMS = 12  # of a long rule, only so many terms are looked up
_BUCKET = 3  # templated rules share keys by the thousand; each key remembers only the latest few
_NEIGHBOURS = 10

# Rules with more unshared terms than this are about different things, so most pairs cost two set operations.
_MOST_UNSHARED = 5
_SHARED_FOR_EACH_EXTRA = 2

_MOST_WORDINGS = 24  # a newcomer is checked against every wording in a group, so their number is capped
_MOST_PARTNERS = 4  # conflicts listed for one text against copies of another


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
    markers = other.written[vocabulary.FILLER].split()
    return term not in RIVALS and any(is_typo(word, raw) for raw in markers if raw[0] == word[0])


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
            return not bans.narrowed() and not wants.refused.isdisjoint(wants.rule.under(vocabulary.USE))
        return not verbs_differ(wants, bans)
    extras = wants.extra | bans.extra
    if (wants.extra and bans.extra) or bans.narrowed() or DELETE in extras or any(map(is_literal, extras)):
        return False
    return size(wants.refused) >= 2 * size(extras)


def only_subject_differs(a: Side, b: Side) -> bool:
    """Whether both ban one thing: "keys must not be hardcoded" and "don't hardcode keys"."""
    both_ban = a.rule.forbidden & b.rule.forbidden & a.shared
    if not both_ban or b.refused or not a.refused.isdisjoint(a.rule.under(vocabulary.USE)):
        return False
    return vocabulary.BREAK not in a.rule.sequence and not any(term in RIVALS for term in a.refused)


def verbs_differ(a: Side, b: Side) -> bool:
    """Whether a light verb is all that tells two short rules apart: "write tests" and "run tests"."""
    ours, theirs = ([not verbs.isdisjoint(side.rule.terms) for verbs in LIGHT_VERBS] for side in (a, b))
    return any(ours) and any(theirs) and not any(map(min, ours, theirs)) and size(a.shared) <= 2


def _removes_what_is_kept(a: Side, b: Side) -> bool:
    keeps = not b.rule.forbidden and not VERBS.isdisjoint(b.rule.terms - a.rule.terms - LIGHT_VERBS[0])
    return a.extra == {DELETE} and keeps and not a.rule.forbidden and bool(a.shared)


def _rival_choices(a: Side, b: Side) -> bool:
    """Whether the two want different values for the same thing."""
    ours = a.extra - a.rule.forbidden
    theirs = b.extra - b.rule.forbidden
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
        says_where = one in a.rule.under(vocabulary.WHERE, vocabulary.FOR) and a.shared & a.rule.under(
            vocabulary.USE
        )
        return other in RIVALS[one] and not says_where
    if len(a.extra) + len(b.extra) > 2 or not a.shared or not a.shared <= a.rule.wanted & b.rule.wanted:
        return False
    return _is_chosen_tool(one, a.rule) and _is_chosen_tool(other, b.rule)


def _is_place(term: str, side: Side) -> bool:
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


def relation(a: str, b: str) -> Relation:
    """Compare two rules, in English or Chinese. The order of the arguments does not matter."""
    return "same" if a == b else compare(Stance(a), Stance(b))


def compare(a: Stance, b: Stance) -> Relation:
    """`relation`, for rules that are already parsed."""
    if not a.terms or not b.terms or len(a.strong - b.terms) + len(b.strong - a.terms) > _MOST_UNSHARED:
        return "different"
    one = Side(a, b)
    other = Side(b, a)
    if contradicts(one, other) or contradicts(other, one):
        return "opposite"
    repeats = _repeats(one, other) or _repeats(other, one)
    return "same" if repeats and not _shades_clash(a, b) else "different"


def _shades_clash(a: Stance, b: Stance) -> bool:
    ours = set(a.shades).difference(b.shades)
    theirs = set(b.shades).difference(a.shades)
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
    wordings = _wordings(texts)
    live = _wordings(rules)
    earlier = Neighbours()
    live_index = Neighbours()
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
