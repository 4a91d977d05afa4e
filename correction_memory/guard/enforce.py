"""Checks one tool call against every guarded rule."""

from __future__ import annotations

from .call import GuardError
from .check import violates
from .kinds import LEVELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from ..model.record import Rule
    from ..store.store import Store
    from .call import ToolCall

_OPENINGS = {
    "warn": "This call goes against a rule from the user",
    "ask": "This call needs the user's consent, since it goes against their rule",
    "block": "Refused, since this call goes against a rule from the user",
}
_MOST_QUOTED = 3


class Verdict:
    """`level` is the strictest that applies, or None. `faults` are guards that let the call through."""

    def __init__(self, call: ToolCall, hits: Sequence[tuple[str, Rule]], faults: list[str]) -> None:
        self.call = call
        self.hits = sorted(hits, key=lambda hit: -LEVELS.index(hit[0]))
        self.level = self.hits[0][0] if hits else None
        self.faults = faults

    def reason(self, level: str | None = None) -> str:
        """In the rules' own words, so that the model knows what to do instead."""
        from ..text.display import inert

        rules = "; ".join(
            f'"{inert(rule["correction"])}" (rule {rule["id"]})' for _, rule in self.hits[:_MOST_QUOTED]
        )
        return f"{_OPENINGS[level or self.hits[0][0]]}: {rules}"

    def count(self, store: Store, agent: str) -> None:
        from ..store.evidence import note_guard_hit

        for level, rule in self.hits:
            note_guard_hit(store.layout, store.now(), rule["id"], level, agent)


def judge(rules: Iterable[Rule], call: ToolCall, is_meant: Callable[[Rule], bool]) -> Verdict:
    """`is_meant` says whether a rule is for this agent here. It is asked only about rules that object."""
    hits, faults = [], []
    for rule in rules:
        levels = []
        for guard in rule["guards"]:
            try:
                if violates(guard, call):
                    levels.append(guard["level"])
            except GuardError as error:
                faults.append(f"The guard on rule {rule['id']} let a call through unchecked: {error}.")
        if levels and is_meant(rule):
            hits.append((max(levels, key=LEVELS.index), rule))
    return Verdict(call, hits, faults)
