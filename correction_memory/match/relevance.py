"""How much each rule bears on a task: by the topics and the rare words that they share.

`scores` runs on ordinary prompts, so nothing here imports `re` or `json`.
"""

from __future__ import annotations

from ..text.table import look_up, pack
from .topics import profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# The number of rules, and a packed table: feature -> the rules that have it, by strength.
Index = tuple[int, bytes]

BEARS_ON = 0.45

_TOPIC = "#"
_RULE_HINT, _TASK_HINT = 0.5, 0.8  # rules name their topic; tasks mostly hint at it
_LEAST_LENGTH = 0.2  # keeps a rule with one faint topic from being scaled up to a strong one
_TOPIC_CROWDING, _WORD_CROWDING = 50, 150  # a feature counts half when one rule in this many has it
_STEPS = 16  # a rule's strength for a feature is stored in sixteenths
_FIRST_POSITION = 0xE000  # positions are stored as characters, starting past the surrogates
_LONGEST_TASK = 600  # characters
_SHORT_TASK = 8  # terms
_MOST_TOPICS = 10
_STRONGEST_TOPIC = 2.0
_SMALLEST_SET = 200  # rarity is judged as if there were at least this many rules, to keep the scale stable


def rule_terms(text: str) -> tuple[str, ...]:
    """What `build_index` needs to know of one rule: each feature with its strength."""
    words, topics = profile(text, hint=_RULE_HINT)
    length = sum(weight * weight for weight in topics.values()) ** 0.5 + _LEAST_LENGTH
    features = {**words, **{_TOPIC + topic: weight / length for topic, weight in topics.items()}}
    return tuple(f"{name} {step}" for name, weight in features.items() if (step := round(weight * _STEPS)))


def build_index(terms_per_rule: Sequence[tuple[str, ...]]) -> Index:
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


def scores(index: Index, task: str) -> dict[int, float]:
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
