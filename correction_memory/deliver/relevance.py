"""How much each rule bears on a task. On the hot path: no `re`, no `json`."""

from __future__ import annotations

from correction_memory.deliver.stemming import stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

Index = tuple[int, dict[str, bytes]]

BEARS_ON = 0.5


def rule_terms(text: str) -> tuple[str, ...]:
    """What `build_index` needs to know of one rule."""
    terms = []
    for word in "".join(c if c.isalnum() else " " for c in text[:4000].lower()).split():
        terms += [stem(word)] if word.isascii() else [word[i : i + 2] for i in range(len(word) - 1)]
    return tuple(dict.fromkeys(terms))


def build_index(terms_per_rule: Sequence[tuple[str, ...]]) -> Index:
    """Plain data that `marshal` can cache."""
    postings: dict[str, bytes] = {}
    for position, terms in enumerate(terms_per_rule):
        for term in terms:
            postings[term] = postings.get(term, b"") + position.to_bytes(4, "little")
    return len(terms_per_rule), postings


def scores(index: Index, task: str) -> dict[int, float]:
    """Rule position -> score, for the rules that score above zero."""
    found: dict[int, float] = {}
    for term in rule_terms(task):
        positions = memoryview(index[1].get(term, b"")).cast("I")
        for position in positions:
            found[position] = found.get(position, 0.0) + 0.4 / len(positions) ** 0.5
    return found
