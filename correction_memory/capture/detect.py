"""Decide whether a prompt holds a lasting correction.

This runs on every prompt. What only a capture needs is imported when there is one.
"""

from __future__ import annotations

from ..text.display import MAX_TEXT
from .candidate import Candidate, Detection
from .model import NOTICED, QUEUED, SHIPPED, UNMARKED_CEILING, Model
from .own_words import MAX_TYPED_CHARS, own_words
from .ranking import Sentence, passes_gate, rate, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_ORDER_OPENINGS = ("note", "remember", "注意", "记", "記")
_ORDER_MARKS = frozenset(":：︰﹕—–―-")
_OPENING_CHARS = 400
_POLITE_OPENINGS = ("please", "请", "請")


def detect(
    text: str,
    *,
    threshold: float = QUEUED,
    patterns: Collection[str] = (),
    ignore: Collection[str] = (),
    agents: Collection[str] = (),
    model: Model = SHIPPED,
) -> Detection:
    """Rank a prompt, and extract the corrections that reach the threshold.

    A sentence that one of `patterns` finds is captured, and one that `ignore` finds is not; an order
    overrides both. `agents` are names to know as agents. `model` replaces the shipped one, to try another.
    """
    words = own_words(text)
    if is_overlong_order(text, agents):
        return Detection(0.0, [])
    order = _order(text, words, agents)
    if order and order.ordered:
        return Detection(order.confidence, [order])
    sentences = rate(read(words), model)
    is_private, problem = False, ""
    if patterns or ignore:
        is_private, problem = _apply_settings(words, sentences, patterns, ignore, threshold)
    detection = Detection(max([sentence.confidence for sentence in sentences], default=0.0), [])
    if order and order.confidence >= threshold and not is_private:
        detection = Detection(order.confidence, [order])
    elif detection.confidence and detection.confidence >= threshold:
        from .extract import extract

        detection.candidates = extract(sentences, threshold, agents)
    detection.passes_gate = not is_private and (bool(detection.candidates) or passes_gate(sentences, model))
    detection.problem = problem
    return detection


def rank(text: str) -> tuple[float, str]:
    """Return a prompt's confidence and its best sentence, without extracting anything."""
    words = own_words(text)
    if order := _order(text, words, ()):
        return order.confidence, words
    best = max(rate(read(words), SHIPPED), key=lambda sentence: sentence.confidence, default=None)
    return (best.confidence, best.text) if best else (0.0, "")


def is_overlong_order(text: str, agents: Collection[str] = ()) -> bool:
    """No part of such an order may be captured: the part left out could be its exception."""
    if len(text) <= MAX_TEXT or not _may_be_order(opening := text[:_OPENING_CHARS].lstrip()):
        return False

    from .orders import opens_as_order

    has_a_paste = "<pasted_content" in text or "```" in text
    return opens_as_order(opening, agents) and (not has_a_paste or len(own_words(text)) > MAX_TEXT)


def _may_be_order(words: str) -> bool:
    opening = words[:20].lower()
    for polite in _POLITE_OPENINGS:
        opening = opening.removeprefix(polite).lstrip(", ")
    return opening.startswith(_ORDER_OPENINGS) and not _ORDER_MARKS.isdisjoint(words)


def _order(text: str, words: str, agents: Collection[str]) -> Candidate | None:
    if not _may_be_order(words):
        return None

    from .orders import parse_order

    return parse_order(words, agents, alone=len(text) <= MAX_TYPED_CHARS and words.split() == text.split())


def _apply_settings(
    words: str,
    sentences: list[Sentence],
    patterns: Collection[str],
    ignore: Collection[str],
    threshold: float,
) -> tuple[bool, str]:
    """Say whether `ignore` may have found anything, and which setting was too slow to tell."""
    from .user_patterns import search

    texts = [sentence.text for sentence in sentences]
    ignored, ignore_problem = search("ignore_patterns", ignore, [*texts, words])
    wanted, problem = search("patterns", patterns, texts)
    for sentence in sentences:
        if sentence.text in ignored:
            sentence.confidence = 0.0
        elif sentence.text in wanted:
            sentence.confidence = max(sentence.confidence, NOTICED, min(threshold, UNMARKED_CEILING))
            sentence.pattern = "custom"
    return bool(ignored or ignore_problem), ignore_problem or problem
