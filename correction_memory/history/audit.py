"""Which of the rules in instruction files agents really break. It changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..match.similarity import cluster
from ..store.records import Record, changed, clipped
from ..store.settings import Settings
from ..text.display import shorten
from .past import History
from .replay import Replay
from .written.documents import Library

_BYTES_PER_TOKEN = 4


@dataclass
class Checked:
    """One written rule. `record` is what turning its guards on would store."""

    record: Record
    file: str
    line: int
    guards: list[dict[str, Any]]
    uncovered: list[str] = field(default_factory=list)
    is_on: bool = False
    hosts: list[str] = field(default_factory=list)  # Those that load its file, if that is known.
    number: int = 0
    broken: int = 0
    first: float = 0
    last: float = 0
    example: str = ""


@dataclass
class Audit:
    rules: list[Checked]
    tokens: dict[str, int]  # By file, of those that are loaded in every session.
    contradictions: list[tuple[Checked, Checked]]
    stale: list[tuple[str, int, str]]  # A file, a line and what it names.
    covered: str = ""

    def rank(self) -> None:
        """The most broken first, then those that held, then those that cannot be checked."""
        self.rules.sort(key=lambda rule: (-rule.broken, not rule.guards))
        for number, rule in enumerate(self.rules, 1):
            rule.number = number

    @property
    def broken(self) -> list[Checked]:
        return [rule for rule in self.rules if rule.broken]

    @property
    def held(self) -> list[Checked]:
        return [rule for rule in self.rules if rule.guards and not rule.broken]

    @property
    def unchecked(self) -> list[Checked]:
        return [rule for rule in self.rules if not rule.guards]


def inspect(library: Library, rules: list[Checked], root: str | None) -> Audit:
    """All that can be told without history."""
    tokens = {
        document.path: len("\n".join(document.lines).encode(errors="replace")) // _BYTES_PER_TOKEN
        for document in library.documents
        if not document.paths
    }
    stale = [(document.path, line, f"@{name}") for document, line, name in library.dangling]
    return Audit(rules, tokens, _contradictions(rules), stale)


def count_breaks(
    settings: Settings,
    histories: Sequence[History],
    rules: Sequence[Checked],
    since: float = 0,
    seconds: float = float("inf"),
    watch: Callable[[int, int], None] | None = None,
) -> str:
    """Fills in how often each rule was broken, reading each history once. Returns what that covered."""
    covered = []
    for rule in rules:
        rule.broken, rule.first, rule.last, rule.example = 0, 0, 0, ""
    for history in histories:
        # An agent that was never given a rule did not break it.
        known = [rule for rule in rules if rule.guards and history.name in (rule.hosts or [history.name])]
        if not known:
            continue
        records = [changed(rule.record, id=str(at), guards=rule.guards) for at, rule in enumerate(known)]
        replay = Replay(settings, records, since)
        for hit in {(h.rule_id, h.key): h for h in replay.hits(history, seconds, watch)}.values():
            rule = known[int(hit.rule_id)]
            rule.first = min(hit.at, rule.first or hit.at)
            rule.last, rule.example = max((hit.at, shorten(clipped(hit.summary))), (rule.last, rule.example))
            rule.broken += 1
        covered.append(replay.covered)
    return f"Covered: {'; '.join(covered)}." if covered else ""


def _contradictions(rules: Sequence[Checked]) -> list[tuple[Checked, Checked]]:
    """Rules for different files may well differ."""
    found = cluster([rule.record["correction"] for rule in rules]).conflicts
    pairs = ((rules[min(pair)], rules[max(pair)]) for pair in found)
    return [(a, b) for a, b in pairs if a.record["paths"] == b.record["paths"]]
