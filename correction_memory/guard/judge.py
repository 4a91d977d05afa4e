"""The judge: a model reads an agent's work against the rules that no literal guard can express."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..ask import Budget, ask, is_quoted, usage
from ..context import Context
from ..store.records import Rule
from ..text.display import one_line
from ..text.redact import redact

MAX_EVIDENCE = 12_000


class Breach(NamedTuple):
    rule: Rule
    quote: str
    why: str
    is_repairable: bool


class _Broken(NamedTuple):
    rule: int
    quote: str
    why: str
    repairable: bool = False


class _Answer(NamedTuple):
    broken: list[_Broken]


def judge_change(
    context: Context, rules: Sequence[Rule], diff: str, messages: Sequence[str], budget: Budget
) -> list[Breach] | None:
    """Judges a diff and its commit messages. Returns None if no usable answer came."""
    listed = "\n".join(f"{number}. {one_line(rule['correction'])}" for number, rule in enumerate(rules, 1))
    quoted = "\n".join(f"> {line}" for message in messages for line in message.splitlines())
    work = redact(f"# Diff\n{diff}\n\n# Commit messages\n{quoted}")[:MAX_EVIDENCE]
    answer = ask(context, "judge", f"# Rules\n{listed}\n\n{work}", _Answer, seconds=60, budget=budget)
    if answer is None:
        return None
    unmarked = re.sub(r"(?m)^[-+>]", "", work)
    breaches = [
        Breach(rules[each.rule - 1], each.quote, each.why, each.repairable)
        for each in answer.broken
        if 1 <= each.rule <= len(rules) and (is_quoted(each.quote, work) or is_quoted(each.quote, unmarked))
    ]
    usage.record_findings(context.store, "judge", len(breaches))
    return breaches
