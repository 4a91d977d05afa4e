"""Which rules go when not all of them fit."""

from __future__ import annotations

import math

from ..text.normalising import normalise
from ..text.times import DAY
from . import preamble

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ..model.record import Rule

# Added to a rule's relevance, which is 0.45 or more for a rule that plainly bears on the task.
_PINNED = 0.35
_EACH_DOUBLING_OF_REPEATS = 0.04
_JUST_SAID = 0.012
_MISSES_BEFORE_FULL = 20
_SHORTEST_LINE = len("- Use uv\n")


def choose(
    name: str, rules: Sequence[Rule], budget: int, now: float, relevance: Callable[[], Mapping[str, float]]
) -> tuple[list[Rule], int]:
    """The whole rules that fit one to a line, newest first, and the number left out.

    `relevance` scores rules by id, and is called only if there is a choice to make.
    """
    room = budget - preamble.size(preamble.opening(name) + "\n")
    newest_first = sorted(rules, key=lambda rule: rule["ts"])[::-1]
    may_fit = len(rules) * _SHORTEST_LINE < room
    chosen, left_out = _fill(newest_first, room, misses_allowed=0) if may_fit else (set(), len(rules))
    if left_out:
        scores = relevance()
        best_first = sorted(
            newest_first, key=lambda r: scores.get(r["id"], 0.0) + _standing(r, now), reverse=True
        )
        room -= len(preamble.left_out_note(len(rules)))
        chosen, left_out = _fill(best_first, room, _MISSES_BEFORE_FULL)
    return [rule for rule in newest_first if rule["id"] in chosen], left_out


def _standing(rule: Rule, now: float) -> float:
    recency = 1 / (1 + max(0.0, now - rule["said"]) / (30 * DAY))
    repeats = math.log2(min(rule["count"], 16))
    return _PINNED * rule["pinned"] + _EACH_DOUBLING_OF_REPEATS * repeats + _JUST_SAID * recency


def _fill(rules: Sequence[Rule], room: int, misses_allowed: int) -> tuple[set[str], int]:
    chosen: set[str] = set()
    wordings: set[str] = set()
    duplicates = misses = 0
    for rule in rules:
        size = preamble.size(preamble.line(rule))
        wording = normalise(rule["correction"]) + " ".join(rule["paths"])
        if wording in wordings:
            duplicates += 1
        elif size <= room:
            chosen.add(rule["id"])
            wordings.add(wording)
            room -= size
        elif (misses := misses + 1) > misses_allowed:
            break
    return chosen, len(rules) - len(chosen) - duplicates
