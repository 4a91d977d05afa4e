"""Short, redacted pieces of long texts, for a model to read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..guard.call import GuardError
from ..guard.kinds import occurrences
from ..match.relevance import Postings, build_index, rule_terms, scores
from ..text.display import one_line, without_colour
from ..text.redact import redact
from ..text.terms import terms_of

_OPENING_CHARACTERS = 400
_NEAREST_LINES = 8
_MOST_LINES_SEARCHED = 10_000
_LINES_AROUND_A_MATCH = 4
_MARGIN = 1000  # A secret that is cut in two is no longer known for one, so more is redacted than is shown.

# Hits have much of their evidence in common, and instruction files much of their background.
redacted = lru_cache(256)(redact)
_terms_of_line = lru_cache(_MOST_LINES_SEARCHED)(rule_terms)


def of_message(message: str, wanted: Sequence[set[str]]) -> str:
    """Return the start of a message, and the first later sentences that have all of some wanted stems."""
    text = one_line(redacted(message))
    sentences = re.split(r"(?<=[.!?]) |(?<=[。！？])", text[_OPENING_CHARACTERS:])
    later = [each for each in sentences[1:] if any(map(set(terms_of(each)[0]).issuperset, wanted))]
    return " ... ".join(
        [text[:_OPENING_CHARACTERS] + sentences[0][:300], *(each[:300] for each in later[:4])]
    )


def nearest(lines: Sequence[str], subject: str) -> list[int]:
    """Return the places of the few lines that have most to do with the subject, the nearest first."""
    found = relevance(lines, subject)
    return sorted(found, key=lambda at: (-found[at], at))[:_NEAREST_LINES]


def relevance(lines: Sequence[str], subject: str) -> dict[int, float]:
    """Score each line that has anything to do with the subject, by its place."""
    return scores(_index(tuple(lines)), subject)


@lru_cache(maxsize=8)
def _index(lines: tuple[str, ...]) -> Postings:
    return build_index([_terms_of_line(line[:400]) for line in lines[:_MOST_LINES_SEARCHED]])


def matching(text: str, guards: Sequence[dict[str, Any]]) -> str:
    """Return the first few lines that hold a guard's text, with their neighbours."""
    patterned = [guard for guard in guards if guard.get("text") or guard.get("regex")]
    try:
        if not any(occurrences(guard, text) for guard in patterned):
            return ""
        lines = redacted(text).split("\n")  # A key of many lines becomes one.
        found = [at for at, line in enumerate(lines) if any(occurrences(guard, line) for guard in patterned)]
    except GuardError:
        return ""
    near = {
        at + step for at in found[:3] for step in range(-_LINES_AROUND_A_MATCH, _LINES_AROUND_A_MATCH + 1)
    }
    if not near:
        return ""
    shown = (lines[at].strip()[:200] for at in sorted(near) if 0 <= at < len(lines))
    return one_line(f"[{len(found)} matching of {len(lines)} lines] " + " ⏎ ".join(shown))


def head(text: str, characters: int) -> str:
    shown = one_line(redacted(text[: characters + _MARGIN]))
    return shown if len(shown) <= characters else f"{shown[:characters]}..."


def ends(text: str, characters: int) -> str:
    """Return the start and the end, since a line of several commands may run or fail at either."""
    plain = without_colour(text)
    if len(plain) <= 2 * characters:
        return head(plain, 2 * characters)
    return f"{head(plain, characters)} {tail(plain, characters)}"


def tail(text: str, characters: int) -> str:
    return one_line(redacted(without_colour(text[-characters - _MARGIN :])))[-characters:]
