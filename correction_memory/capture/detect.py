"""Decide whether a prompt holds a lasting correction."""

from __future__ import annotations

from correction_memory.capture.candidate import Candidate, Detection
from correction_memory.capture.own_words import own_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_ORDER_OPENINGS = ("note", "remember", "please", "注意", "记", "記", "请", "請")
_CUES = (
    "correction:",
    "never use",
    "always ",
    "from now on",
    "i prefer",
    "no, use",
    "don't use",
    "we use",
    "以后",
    "不要用",
)


def detect(
    text: str,
    *,
    prev: str = "",
    threshold: float = 0.5,
    patterns: Collection[str] = (),
    ignore: Collection[str] = (),
    agents: Collection[str] = (),
) -> Detection:
    """Rank a prompt, and extract the corrections that reach the threshold."""
    words = own_words(text)
    if words == text.strip() and words.lower().startswith(_ORDER_OPENINGS):
        from correction_memory.capture.orders import parse_order

        if order := parse_order(words, agents):
            return Detection(order.confidence, [order])
    confidence, sentence = rank(text)
    if confidence < threshold:
        return Detection(confidence, [])
    return Detection(
        confidence, [Candidate(pattern="replacement", confidence=confidence, correction=sentence)]
    )


def rank(text: str) -> tuple[float, str]:
    """Return a prompt's confidence and its best sentence, without extracting anything."""
    words = own_words(text)
    for line in words.splitlines():
        if any(cue in line.lower() for cue in _CUES) or line.lower().startswith(("use ", "actually, use")):
            return 0.9, line
    return 0.0, ""
