"""Scores how much each rule bears on a task, by the topics and the rare words that they share."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache

from ..store.cache import Cache, Stale
from ..store.index import Index
from ..store.layout import Layout
from ..store.records import Rule
from ..text.terms import Table, look_up, pack, terms_of

# The number of rules, and a packed table: feature -> the rules that have it, by strength.
Postings = tuple[int, bytes]

BEARS_ON = 0.45

_TOPIC = "#"
_RULE_HINT = 0.5  # rules name their topic; tasks mostly hint at it
_TASK_HINT = 0.8
_LEAST_LENGTH = 0.2  # keeps a rule with one faint topic from being scaled up to a strong one
_TOPIC_CROWDING = 50  # a feature counts half when one rule in this many has it
_WORD_CROWDING = 150
_STEPS = 16  # a rule's strength for a feature is stored in sixteenths
_FIRST_POSITION = 0xE000  # positions are stored as characters, starting past the surrogates
_LONGEST_TASK = 600  # characters
_SHORT_TASK = 8  # terms
_MOST_TOPICS = 10
_STRONGEST_TOPIC = 2.0
_SMALLEST_SET = 200  # rarity is judged as if there were at least this many rules, to keep the scale stable

# Rules are kept here again in small pages, so that sending one with a prompt does not load them all.
_PAGE = 64


def profile(text: str, *, hint: float) -> tuple[dict[str, float], dict[str, float]]:
    """The weight of each term and of each topic in the text.

    `hint` scales the words that only suggest a topic against those that name it.
    """
    lexicon = _lexicon()
    terms, phrases = terms_of(text)
    known = {phrase: entry for phrase in dict.fromkeys(phrases) if (entry := lexicon[phrase])}
    # In "Black Friday" or "log in", the phrase outranks what its words mean alone.
    outranked = {word for phrase in known for word in phrase.split("_") if word != phrase}
    entries = {term: lexicon[term] for term in dict.fromkeys(terms)}
    weights: dict[str, float] = {}
    topics: dict[str, float] = {}
    for term, entry in (*entries.items(), *known.items()):
        if not entry:
            # A pair of Chinese characters that is no known word mostly straddles two words.
            weights[term] = 1.0 if term.isascii() else 0.5
            continue
        own, *links = entry.split()
        weights[term] = int(own) / 100
        scale = 0.005 if term in outranked else 0.01
        for topic, strength in zip(links[::2], links[1::2]):
            weight = int(strength.lstrip("~")) * scale * (hint if strength[0] == "~" else 1)
            topics[topic] = topics.get(topic, 0.0) + weight
    return weights, topics


@cache
def _lexicon() -> Table:
    """Returns the table that is compiled from training/topics.txt.

    A term's value is its own weight, then pairs of topic and strength. All weights are in hundredths.
    """
    return Table.read(os.path.join(os.path.dirname(__file__), "topics.tsv"))


def rule_terms(text: str) -> tuple[str, ...]:
    """What `build_index` needs to know of one rule: each feature with its strength."""
    words, topics = profile(text, hint=_RULE_HINT)
    length = sum(weight * weight for weight in topics.values()) ** 0.5 + _LEAST_LENGTH
    features = {**words, **{_TOPIC + topic: weight / length for topic, weight in topics.items()}}
    return tuple(f"{name} {step}" for name, weight in features.items() if (step := round(weight * _STEPS)))


def build_index(terms_per_rule: Sequence[tuple[str, ...]]) -> Postings:
    """Plain data that `marshal` can cache. It is only valid for this version of the package."""
    holders: dict[str, list[str]] = {}
    for position, terms in enumerate(terms_per_rule):
        character = chr(position + _FIRST_POSITION)
        for term in terms:
            holders.setdefault(term, []).append(character)
    postings: dict[str, list[str]] = {}
    for term, characters in holders.items():
        name, step = term.split()
        postings.setdefault(name, []).extend((step, "".join(characters)))
    return len(terms_per_rule), pack({name: " ".join(parts) for name, parts in postings.items()})


def scores(index: Postings, task: str) -> dict[int, float]:
    """Rule position -> score, for the rules above zero. The scale holds whatever their number."""
    count, table = index
    found: dict[str, float] = {}
    for name, weight in _task_features(task).items():
        posting = look_up(table, name)
        if not posting:
            continue
        parts = posting.split(" ")
        groups = [(int(step) / _STEPS, holders) for step, holders in zip(parts[::2], parts[1::2])]
        share = sum(strength * len(holders) for strength, holders in groups) / max(count, _SMALLEST_SET)
        rarity = 1 / (1 + share * (_TOPIC_CROWDING if name[0] == _TOPIC else _WORD_CROWDING))
        for strength, holders in groups:
            gain = weight * rarity * strength
            for holder in holders:
                found[holder] = found.get(holder, 0.0) + gain
    return {ord(holder) - _FIRST_POSITION: score for holder, score in found.items()}


def _task_features(task: str) -> dict[str, float]:
    if len(task) > _LONGEST_TASK:
        # Around a pasted log or file, the request is at the start or the end.
        task = f"{task[: _LONGEST_TASK * 2 // 3]} {task[-_LONGEST_TASK // 3 :]}"
    words, topics = profile(task, hint=_TASK_HINT)
    strongest = sorted(topics, key=topics.__getitem__, reverse=True)[:_MOST_TOPICS]
    # A long prompt touches many things in passing, and must not lift every rule over the bar.
    damping = min(1.0, (_SHORT_TASK / max(len(words), 1)) ** 0.5)
    features = {word: weight * damping for word, weight in words.items()}
    features.update({_TOPIC + topic: min(topics[topic], _STRONGEST_TOPIC) * damping for topic in strongest})
    return features


class Search:
    def __init__(self, layout: Layout, index: Index) -> None:
        self._index = index
        self._cache = Cache(layout, "search")
        self._ids: list[str]
        try:
            if self._cache.open() != index.version:
                raise Stale
            self._ids, self._searchable = self._cache.get("index")
        except Stale:
            self._ids, self._searchable = self._rebuild()

    def scores(self, task: str, at_least: float = 0.0) -> dict[str, float]:
        """By rule id."""
        found = scores(self._searchable, task)
        return {self._ids[position]: score for position, score in found.items() if score >= at_least}

    def rule(self, rule_id: str) -> Rule | None:
        page, place = divmod(self._ids.index(rule_id), _PAGE)
        try:
            rules: list[Rule] = self._cache.get(f"page-{page}")
            return rules[place]
        except Stale:
            return self._index.rule(rule_id)

    def _rebuild(self) -> tuple[list[str], Postings]:
        try:
            known: dict[str, tuple[str, ...]] = self._cache.get("terms")
        except Stale:
            known = {}
        rules = self._index.rules()
        texts = {rule["id"]: f"{rule['correction']}\n{rule['issue']}" for rule in rules}
        terms = {text: known.get(text) or rule_terms(text) for text in texts.values()}
        built = list(texts), build_index([terms[text] for text in texts.values()])
        self._cache.reset()
        self._cache.set("terms", terms)
        self._cache.set("index", built)
        for start in range(0, len(rules), _PAGE):
            self._cache.set(f"page-{start // _PAGE}", rules[start : start + _PAGE])
        self._cache.save(self._index.version)
        return built
