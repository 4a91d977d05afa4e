"""All that a model is sent: the instructions of prompt.md, then redacted data as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...text.display import shorten
from ...text.redact import redact
from ..own_words import own_words

MAX_QUESTION_CHARS = 6000
MOST_CALLS = 3
MOST_LIVE_RULES = 5
_AGENT_CHARS = 500
_LINE_CHARS = 130
_MOST_NUMBERED = 200
# Redacting comes before cutting, which could part a secret from the name that gives it away.
_REDACTED_CHARS = 20_000


class Exchange(NamedTuple):
    """What the user typed, and what it may refer to. Its fields are the keys that prompt.md explains."""

    user: str
    agent: str = ""
    calls: Sequence[str] = ()
    refused: str = ""
    live: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def of(
        cls,
        text: str,
        agent: str = "",
        calls: Sequence[str] = (),
        refused: str = "",
        live: Sequence[tuple[str, str]] = (),
    ) -> Exchange:
        """Redacted, and cut to fit in a question."""
        exchange = cls(
            redact(own_words(text)),
            redact(agent[-_REDACTED_CHARS:])[-_AGENT_CHARS:].strip(),
            [_line(call) for call in calls[-MOST_CALLS:]],
            _line(refused),
            {rule_id: _line(rule) for rule_id, rule in live[:MOST_LIVE_RULES]},
        )
        room = MAX_QUESTION_CHARS - len(instructions("listen", "keep", "batch"))
        while (excess := len(as_json(exchange.data())) - room) > 0:
            exchange = exchange._shortened(excess)
        return exchange

    def data(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value}

    def agents_text(self) -> str:
        return "\n".join([self.agent, *self.calls, self.refused])

    def _shortened(self, excess: int) -> Exchange:
        """A rule is mostly said first or last. Steps are small, as an escape takes six characters."""
        if len(self.user) < 2 * _AGENT_CHARS and len(self.data()) > 1:
            return Exchange(self.user)
        half = (len(self.user) - excess // 6) // 2 - 3
        return self._replace(user=f"{self.user[:half]}\n…\n{self.user[-half:]}")


def question(exchange: Exchange, *, to_keep: bool = False) -> str:
    return (instructions("listen", "keep") if to_keep else instructions("listen")) + as_json(exchange.data())


def batches(exchanges: Sequence[Exchange]) -> Iterator[tuple[str, int]]:
    """Questions about several exchanges at once, in order, each with how many it holds."""
    while exchanges:
        text, count = _numbered(instructions("listen", "batch"), [each.data() for each in exchanges])
        yield text, count
        exchanges = exchanges[count:]


def paraphrase_question(rules: Sequence[str]) -> tuple[str, int]:
    """About as many of the first rules as fit, and how many those are."""
    return _numbered(instructions("dedupe"), [_line(rule) for rule in rules[:_MOST_NUMBERED]])


def _numbered(opening: str, items: Sequence[object]) -> tuple[str, int]:
    taken = {1: items[0]}
    for number, item in enumerate(items[1:], 2):
        if len(opening + as_json({**taken, number: item})) > MAX_QUESTION_CHARS:
            break
        taken[number] = item
    return opening + as_json(taken), len(taken)


@cache
def instructions(*names: str) -> str:
    page = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
    sections = dict(section.split("\n", 1) for section in f"\n{page}".split("\n# ")[1:])
    return "".join(sections[name].strip() + "\n\n" for name in names)


def as_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False).encode("utf-8", "replace").decode()


def _line(text: str) -> str:
    return shorten(redact(text[:_REDACTED_CHARS]), _LINE_CHARS)
