"""The text that a model receives."""

from __future__ import annotations

from ..text.display import counted, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ..model.record import Rule

HEADER = "## Corrections from Previous Sessions"
_UNREVIEWED = "## Said by the User Earlier in This Session, Newest First (unreviewed)"
SEPARATOR = "\n\n---\n\n"


def render(name: str, rules: Sequence[Rule], left_out: int = 0) -> str:
    if not rules and not left_out:
        return ""
    entries = "".join(entry(number, rule) for number, rule in enumerate(rules, 1))
    return opening(name) + entries + (left_out_note(left_out) if left_out else "")


def opening(name: str) -> str:
    return f"{HEADER}\n\nThe following corrections were logged for {inert(name)}. Apply these behaviors:\n"


def entry(number: int, rule: Rule) -> str:
    issue = inert(rule["issue"]) or "(not specified)"
    correction = inert(rule["correction"])
    return f"\n{number}. **[{rule['ts'][:10]}] Issue:** {issue}\n   **Correction:** {correction}\n"


def left_out_note(count: int) -> str:
    return f"\n({counted(count, 'more correction')} left out to fit the budget.)\n"


def quotation(text: str) -> str:
    return f'- "{inert(text)}"\n'


def unreviewed(rules: Sequence[Rule]) -> str:
    lines = "".join(quotation(rule["correction"]) for rule in rules)
    return lines and f"{_UNREVIEWED}\n\n{lines}"


def withdrawn(texts: Iterable[str]) -> str:
    lines = "".join(map(quotation, texts))
    return (
        lines and f"## Corrections Withdrawn\n\nThe user has withdrawn these. Stop applying them:\n\n{lines}"
    )


def joined(*sections: str) -> str:
    return "\n".join(filter(None, sections))


def prepend(preamble: str, task: str) -> str:
    return preamble + SEPARATOR + task if preamble else task


def split(task: str) -> tuple[str, str]:
    """A preamble that the task already carries, if any, and the task proper."""
    start = task.find(HEADER if HEADER in task else _UNREVIEWED)
    if start < 0:
        return "", task
    block, separator, rest = task[start:].partition(SEPARATOR)
    return block, task[:start] + rest if separator else task
