"""The text that a model receives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..store.records import Rule
from ..text.display import ERASED, counted, inert, one_line, shorten

HEADER = "## Corrections from Previous Sessions"
_UNREVIEWED = "## Said by the User Earlier in This Session, Newest First (unreviewed)"
SEPARATOR = "\n\n---\n\n"
_LEFT_OUT = "left out to fit the budget"
_ORDERS = ("use ", "run ", "call ", "write ")
_LONGEST_NEGATION = len("do not ")


def size(text: str) -> int:
    """Counts as hosts do, in JavaScript, where an emoji is two."""
    return len(text) if text.isascii() else len(text.encode("utf-16", "surrogatepass")[2:]) // 2


def render(name: str, rules: Sequence[Rule], left_out: int, budget: int) -> str:
    """Gives as many rules in full as the budget allows, and the rest one to a line."""
    if not rules and not left_out:
        return ""
    head = opening(name)
    tail = left_out_note(left_out) if left_out else ""
    lines = list(map(line, rules))
    spare = budget - size("".join([head, *lines, tail]))
    entries: list[str] = []
    for number, (rule, short) in enumerate(zip(rules, lines), 1):
        full = entry(number, rule)
        spare -= size(full) - size(short)
        gap = 1 if number < len(rules) else 0  # Any lines come after an empty one.
        if spare < gap:
            break
        entries.append(full)
    rest = "".join(lines[len(entries) :])
    return head + "".join(entries) + (rest and "\n" + rest) + tail


def opening(name: str) -> str:
    return f"{HEADER}\n\nThe following corrections were logged for {inert(name)}. Apply these behaviors:\n"


def entry(number: int, rule: Rule) -> str:
    return f"\n{number}. **[{rule['ts'][:10]}] Issue:** {_issue(rule)}\n   **Correction:** {_wording(rule)}\n"


def line(rule: Rule) -> str:
    return f"- {_wording(rule)}\n"


def _wording(rule: Rule) -> str:
    where = f" (only for files matching {', '.join(rule['paths'])})" if rule["paths"] else ""
    return inert(rule["correction"] + where)


def _issue(rule: Rule) -> str:
    """Cut from "don't use npm" or "use pnpm, not npm", an issue reads as an order to do the wrong thing."""
    issue = inert(rule["issue"])
    if not issue or rule["source"] == "log":
        return issue or "(not specified)"
    is_order = issue.lower().startswith(_ORDERS) or 0 < rule["correction"].find(issue) <= _LONGEST_NEGATION
    return f'The user ruled out "{issue}"' if is_order else issue


def left_out_note(count: int) -> str:
    return f"\n({counted(count, 'more correction')} {_LEFT_OUT}.)\n"


def quotation(text: str) -> str:
    return f'- "{inert(text)}"\n'


def unreviewed(rules: Sequence[Rule]) -> str:
    lines = "".join(quotation(rule["correction"]) for rule in rules)
    return lines and f"{_UNREVIEWED}\n\n{lines}"


def withdrawn(texts: Iterable[str]) -> str:
    lines = "".join(quotation(shorten(text)) for text in texts if text != ERASED)
    return (
        lines and f"## Corrections Withdrawn\n\nThe user has withdrawn these. Stop applying them:\n\n{lines}"
    )


def joined(*sections: str) -> str:
    return "\n".join(filter(None, sections))


def prepend(preamble: str, task: str) -> str:
    return preamble + SEPARATOR + task if preamble else task


def is_full(carried: str) -> bool:
    return _LEFT_OUT in carried


def wordings_in(carried: str) -> set[str]:
    """Finds the rules in a preamble, in any of its forms."""
    texts = (row.partition("**Correction:**")[2] or row.removeprefix("- ") for row in carried.split("\n"))
    return set(map(one_line, texts))


def is_among(rule: Rule, wordings: set[str]) -> bool:
    """`wordings` are from `wordings_in`."""
    return one_line(_wording(rule)) in wordings


def split(task: str) -> tuple[str, str]:
    """Returns the preamble that the task already carries, if any, and the task proper."""
    start = task.find(HEADER if HEADER in task else _UNREVIEWED)
    if start < 0:
        return "", task
    block, separator, rest = task[start:].partition(SEPARATOR)
    return block, task[:start] + rest if separator else task
