"""Tells the user what their decisions did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...store.settings import Settings
from ...text.display import counted, one_line, quoted
from ..decide import Outcome
from ..wording import reach
from .effect import guard_label
from .notes import named

_VERBS = {
    "renew": "renewed",
    "pin": "pinned",
    "unpin": "unpinned",
    "guard": "guarded",
    "unguard": "is no longer guarded",
    "repeat": "counted",
}
_ENDED = {"skip": "Skipped", "reject": "Rejected", "forget": "Forgotten"}


def confirmation(outcome: Outcome, settings: Settings, label: str | None = None) -> str:
    """`label` is what the user knows the item as, such as `#1`. It defaults to the id."""
    record, action = outcome.record, outcome.action
    name, wording = f"Correction {label or outcome.asked_id}", quoted(record["correction"])
    rule = f"{wording} is live {reach(record, settings)}."
    if action == "skip":
        return f"{name} skipped."
    if action == "reject":
        return f"{name} rejected: {one_line(record['rejection_reason'] or '(no reason given)')}"
    if action == "forget":
        gone = f"{name} forgotten: {wording} is no longer delivered."
        return "\n".join([gone, *map(one_line, outcome.side_effects)])
    if action == "merge":
        return f"{name} approved, and delivered as one with {record['merged_into'] or record['id']}."
    if action == "apply":
        first = f"{name} applied to {one_line(record['applied_to'] or '')}."
    elif record["id"] != outcome.asked_id and action != "repeat":
        first = f"{name} modified and approved as {record['id']}."
    elif action in _VERBS:
        first = f"{name} {_VERBS[action]}."
    else:
        first = f"{name} approved. Will be applied during next skill/agent update."
        rule = f"Agents are updated at your next prompt: {wording} holds {reach(record, settings)}."
    return "\n".join([first, rule, *_consequences(outcome)])


def in_brief(labelled: Sequence[tuple[str, Outcome]], settings: Settings) -> list[str]:
    """A line for each kind of outcome, and one more for each item that has something new to tell."""
    kinds: dict[str, list[str]] = {}
    details = []
    for label, outcome in labelled:
        record = outcome.record
        kind = _ENDED.get(outcome.action)
        if not kind:
            verb = {**_VERBS, "apply": "applied", "unguard": "unguarded"}.get(outcome.action, "approved")
            kind = f"{verb.capitalize()}, live {reach(record, settings)}"
        kinds.setdefault(kind, []).append(label)
        is_reworded = record["id"] != outcome.asked_id and outcome.action != "repeat"
        news = [
            is_reworded and f"is now {quoted(record['correction'], 200)}",
            outcome.action == "apply" and f"is in {one_line(record['applied_to'] or '')}.",
            outcome.action == "forget" and f"was {quoted(record['correction'], 60)}.",
            *_consequences(outcome),
            conflict_offer(outcome, "/reflect retire"),
        ]
        if any(news):
            details.append(" ".join([label, *(str(sentence) for sentence in news if sentence)]))
    return [*(f"{kind}: {', '.join(labels)}." for kind, labels in kinds.items()), *details]


def _consequences(outcome: Outcome) -> list[str]:
    retired = [f"Retired {named(outcome.retired)}."] if outcome.retired else []
    guards = outcome.record["guards"] if outcome.action in ("guard", "approve") else []
    return [
        *map(one_line, outcome.side_effects),
        *retired,
        *(f"Guard: {guard_label(guard)}." for guard in guards),
    ]


def conflict_offer(outcome: Outcome, command: str) -> str:
    """`command` is how this front end retires a rule, less the id."""
    if not outcome.opposes:
        return ""
    older = outcome.opposes
    return (
        f"It conflicts with the live rule {older['id']} {quoted(older['correction'])}. "
        f"To retire that one: {command} {older['id']}"
    )


def summary(outcomes: Sequence[Outcome]) -> str:
    kinds = {"reject": "Rejected", "forget": "Rejected", "apply": "Applied", "skip": "Skipped"}
    latest = {outcome.asked_id: kinds.get(outcome.action, "Approved") for outcome in outcomes}
    counts = Counter(latest.values())
    tallies = "".join(
        f"- {kind}: {counts[kind]}\n" for kind in ("Approved", "Rejected", "Applied", "Skipped")
    )
    return (
        f"## Review Session Complete\n\n**Processed:** {counted(len(latest), 'correction')}\n{tallies}\n"
        "**Next Steps:**\n"
        "- Run `/reflect --all` to see full correction history\n"
        "- Approved corrections will be applied during next agent invocation\n"
        "- Use `correction_stats()` to track correction patterns over time"
        " (in a terminal: `correction-memory stats`)\n"
    )
