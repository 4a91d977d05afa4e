"""Decide whether a prompt holds a lasting correction.

This runs on every prompt. What only a capture needs is imported when there is one.
"""

from __future__ import annotations

from .candidate import Candidate, Detection
from .model import NOTICED, QUEUED, UNMARKED_CEILING, Model, shipped_model
from .own_words import MAX_TYPED_CHARS, own_words
from .ranking import Sentence, ranked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_ORDER_OPENINGS = ("note", "remember", "注意", "记", "記")
_ORDER_MARKS = frozenset(":：︰﹕—–―-")
_POLITE_OPENINGS = ("please", "请", "請")


def detect(
    text: str,
    *,
    prev: str = "",
    threshold: float = QUEUED,
    patterns: Collection[str] = (),
    ignore: Collection[str] = (),
    agents: Collection[str] = (),
    model: Model | None = None,
) -> Detection:
    """Rank a prompt, and extract the corrections that reach the threshold.

    A sentence that one of `patterns` finds is captured, and one that `ignore` finds is not; an order
    overrides both. `agents` are names to know as agents. `prev`, the agent's previous message, is accepted
    but unused: it did not improve the ranking. `model` replaces the shipped one, to evaluate another.
    """
    words = own_words(text)
    order = _order(text, words, agents)
    if order and (order.ordered or (order.confidence >= threshold and not _finds(ignore, words))):
        return Detection(order.confidence, [order])
    sentences = ranked(words, model or shipped_model())
    if patterns or ignore:
        _apply_settings(sentences, patterns, ignore, threshold)
    confidence = max([sentence.confidence for sentence in sentences], default=0.0)
    if not confidence or confidence < threshold:
        return Detection(confidence, [])

    from .extract import extract

    return Detection(confidence, extract(sentences, threshold, agents))


def rank(text: str) -> tuple[float, str]:
    """Return a prompt's confidence and its best sentence, without extracting anything."""
    words = own_words(text)
    if order := _order(text, words, ()):
        return order.confidence, words
    best = max(ranked(words, shipped_model()), key=lambda sentence: sentence.confidence, default=None)
    return (best.confidence, best.text) if best else (0.0, "")


def _order(text: str, words: str, agents: Collection[str]) -> Candidate | None:
    opening = words[:20].lower()
    for polite in _POLITE_OPENINGS:
        opening = opening.removeprefix(polite).lstrip(", ")
    if not opening.startswith(_ORDER_OPENINGS) or _ORDER_MARKS.isdisjoint(words):
        return None

    from .orders import parse_order

    return parse_order(words, agents, alone=len(text) <= MAX_TYPED_CHARS and words.split() == text.split())


def _apply_settings(
    sentences: list[Sentence], patterns: Collection[str], ignore: Collection[str], threshold: float
) -> None:
    for sentence in sentences:
        if _finds(ignore, sentence.text):
            sentence.confidence = 0.0
        elif _finds(patterns, sentence.text):
            sentence.confidence = max(sentence.confidence, NOTICED, min(threshold, UNMARKED_CEILING))
            sentence.pattern = "custom"


def _finds(patterns: Collection[str], text: str) -> bool:
    import re

    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)
