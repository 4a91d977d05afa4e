"""The sentences of an audit, which the terminal and the chats lay out each in its own way."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ..guard.check import phrase
from ..project import is_inside
from ..text.display import counted, quoted
from ..text.times import to_date
from .audit import Audit, Checked

_GUARDS_NAMED = 2
_FILES_NAMED = 5


@dataclass
class Words:
    cwd: str
    home: str

    def path(self, path: str) -> str:
        if is_inside(path, self.cwd):
            return os.path.relpath(path, self.cwd)
        return f"~{path[len(self.home) :]}" if is_inside(path, self.home) else path

    def place(self, rule: Checked) -> str:
        return f"{self.path(rule.file)}:{rule.line}"

    def headline(self, audit: Audit) -> str:
        checked, times = len(audit.rules) - len(audit.unchecked), sum(rule.broken for rule in audit.rules)
        found = f"Of {counted(len(audit.rules), 'written rule')}, {checked} can be checked."
        if not audit.broken:
            return f"{found} None was seen broken." if checked else found
        return f"{found} Your agents broke {len(audit.broken)}, {counted(times, 'time')}."

    def when(self, rule: Checked) -> str:
        first, last = to_date(rule.first), to_date(rule.last)
        return last if first == last else f"{first} to {last}"

    def check(self, rule: Checked) -> str:
        """What its guards stop, and what they leave."""
        more = f"; and {len(rule.guards) - _GUARDS_NAMED} more" if rule.guards[_GUARDS_NAMED:] else ""
        stops = "; ".join(phrase({"level": "ask", **guard}) for guard in rule.guards[:_GUARDS_NAMED])
        left = (
            f" Not covered: {', '.join(quoted(part, 50) for part in rule.uncovered)}."
            if rule.uncovered
            else ""
        )
        return f"{'Guard is on for' if rule.is_on else 'Guard:'} {stops}{more}.{left}"

    def contradictions(self, audit: Audit) -> list[str]:
        return [
            " against ".join(f"{self.place(rule)} {quoted(rule.record['correction'], 70)}" for rule in pair)
            for pair in audit.contradictions
        ]

    def stale(self, audit: Audit) -> list[str]:
        return [f"{self.path(path)}:{line} {name}" for path, line, name in audit.stale]

    def cost(self, audit: Audit) -> str:
        largest = sorted(audit.tokens.items(), key=lambda item: -item[1])
        each = ", ".join(f"{self.path(path)} {tokens:,}" for path, tokens in largest[:_FILES_NAMED])
        detail = f" ({each}{', ...' if largest[_FILES_NAMED:] else ''})" if largest[1:] else ""
        return f"Context: about {sum(audit.tokens.values()):,} tokens in every session{detail}."
