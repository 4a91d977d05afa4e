"""A review in words: the specification's Markdown dashboard, and a line an item for a long queue."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from ..store.records import Record
from ..store.scope import holds_everywhere
from ..text.display import counted, inert, one_line, quoted
from ..text.times import DAY, HOUR
from .decide import Outcome
from .guarding import describe_guards, suggested_guards
from .queue import Concern, Item, Review
from .wording import around, named, stands_alone, where, who

Label = Callable[[str], str]  # From a rule's id to its number.

_TITLE = "## Correction Review"
_MARKERS = {"green": "🟢", "yellow": "🟡", "red": "🔴"}
_MEMBERS_SHOWN = 10
_CONFLICTS_SHOWN = 20
_ALL_EXPIRED = (
    "No active corrections. All pending corrections have expired.\n\n"
    "**Tip:** Corrections expire if not reviewed promptly.\n"
    "Consider reviewing corrections more frequently."
)


def dashboard(review: Review, label: Label) -> str:
    blocks = [_TITLE, _statistics(review) if review.matching else _nothing_to_review(review)]
    blocks += repeated_rules(review, label)
    if review.matching:
        blocks += [*_groups(review), *conflicts(review), *_items(review)]
    blocks += other_concerns(review, label)
    return "\n\n".join([*blocks, *left_out(review)]) + "\n"


def compact(review: Review, label: Label) -> str:
    counts = ", ".join(
        f"{count} {name}" for name, count in review.counts.items() if count and name != "total"
    )
    lines = [f"Correction Review: {counts}"]
    for number, group in review.groups_shown:
        lines.append(f"G{number} {quoted(group[0]['correction'])} ({len(group)} occurrences)")
    lines += map(_item_line, review.items)
    lines += "".join(conflicts(review)[1:]).splitlines()
    for concern in review.concerns:
        rule = label(concern.record["id"])
        note = f"{concern.note} {_commands(concern, rule)}"
        lines.append(f"{rule} {quoted(concern.record['correction'], 70)} {note}")
    hints = left_out(review)
    if review.more:
        hints.insert(0, f"{review.more} more: `/reflect more`.")
    if review.items:
        hints.append(how_to_reply(review))
    elif review.matching and not review.groups_shown:
        hints.append(f"There is no page {review.query.page}.")
    return "\n".join([*lines, " ".join(hints)]).strip()


def how_to_reply(review: Review) -> str:
    first = review.items[0].number
    return f"Reply `/reflect approve {first}, reject the rest`, or `/reflect show {first}` for one in full."


def left_out(review: Review) -> list[str]:
    notes = []
    if review.more_concerns:
        notes.append(f"{counted(review.more_concerns, 'more rule')} after these.")
    if review.expired and not review.query.everything:
        notes.append(
            f"{counted(len(review.expired), 'correction')} expired unreviewed. "
            "`/reflect list expired` shows them, and approving one brings it back."
        )
    if review.elsewhere:
        notes.append(f"{review.elsewhere} pending in other projects: review them there, or in a terminal.")
    return notes


def _nothing_to_review(review: Review) -> str:
    if review.expired and not review.elsewhere:
        return _ALL_EXPIRED
    counts = review.counts
    hidden = (
        f" ({counts['pending']} pending outside this filter.)" if counts["pending"] > review.elsewhere else ""
    )
    return (
        f"No pending corrections to review.{hidden}\n\n"
        f"**Statistics:**\n- Total captured: {counts['total']}\n- Applied: {counts['applied']}\n"
        f"- Rejected: {counts['rejected']}\n\n"
        "Use `/reflect --all` to see correction history."
    )


def item_block(item: Item, limit: int = 100) -> str:
    record = item.record
    status = "" if item.status == "pending" else f" | **Status:** {item.status}"
    lines = [
        f"**#{item.number}** | ID: `{record['id']}` | Confidence: {record['confidence']:.2f}"
        f" | Target: {record['target']} {_MARKERS[confidence_colour(record['confidence'])]}",
        f"**Pattern:** {record['pattern']}",
        f"**Original:** {_field_text(record['issue'], limit)}",
        f"**Corrected:** {_field_text(record['correction'], limit)}",
        f"**Context:** {_field_text(around(record['context'], record['correction'], limit), limit + 6)}",
        f"**Agent:** {_agent_label(record)} | **Created:** {record['ts'][:10]}",
        f"**Scope:** {where(record)}{status}",
        *(line for label, note in _item_notes(item) for line in f"**{label}:** {note}".split("\n")),
    ]
    return "\n".join(map(inert, lines))


def _item_line(item: Item) -> str:
    record = item.record
    facts = [
        *audience(record),
        item.status != "pending" and item.status,
        record["count"] > 1 and f"said {record['count']} times",
        item.opposes and f"contradicts {quoted(item.opposes['correction'], 40)}",
        item.resembles and f"repeats or amends {quoted(item.resembles['correction'], 40)}",
        item.already_in and "already written in a file",
        item.auto_stored and "auto-stored",
        item.status == "pending" and item.seconds_left < DAY and "expires within a day",
        not stands_alone(record["correction"]) and "needs fuller words",
    ]
    marker = _MARKERS[confidence_colour(record["confidence"])]
    return with_facts(f"#{item.number} {marker} {quoted(record['correction'])}", facts)


def with_facts(line: str, facts: Iterable[object]) -> str:
    return " · ".join([line, *(str(fact) for fact in facts if fact)])


def audience(record: Record) -> list[str]:
    place = where(record).removeprefix("in the project ")
    return [
        f"for {who(record)}" if record["agent"] else "",
        place if holds_everywhere(record) else f"in {place}",
    ]


def _item_notes(item: Item) -> list[tuple[str, str]]:
    """Returns warnings and hints, each as a label and a sentence."""
    record = item.record
    notes = []
    if item.status == "pending" and item.seconds_left < DAY:
        hours = counted(math.ceil(item.seconds_left / HOUR), "hour")
        notes.append(("Warning", f"About to expire: less than 24h remaining ({hours})."))
    if item.opposes:
        notes.append(("Conflict", f"Contradicts the live rule {named(item.opposes)}."))
    if item.resembles:
        notes.append(("Similar", f"Repeats or amends this rule? {named(item.resembles)}"))
    if item.already_in:
        notes.append(("Already written", f"{one_line(item.already_in)} already holds this."))
    if record["count"] > 1:
        notes.append(("Repeated", f"Said {record['count']} times."))
    if guards := suggested_guards(record):
        notes.append(("Suggested guard", f"{describe_guards(guards)} It stays off until you turn it on."))
    if record["rejection_reason"]:
        notes.append(("Reason", quoted(record["rejection_reason"])))
    if item.auto_stored and item.status == "pending":
        note = (
            f"This correction was auto-stored due to high confidence ({record['confidence']:.2f}).\n"
            "It will be applied automatically unless you reject it."
        )
        notes.append(("Note", note))
    return notes


def confidence_colour(confidence: float) -> Literal["green", "yellow", "red"]:
    shown = round(confidence, 2)
    return "green" if shown >= 0.85 else "yellow" if shown >= 0.6 else "red"


def _field_text(text: str, limit: int) -> str:
    return quoted(text, limit) if text else "(not specified)"


def _agent_label(record: Record) -> str:
    return f"@agent-{one_line(record['agent'])}" if record["agent"] else "(global)"


def conflicts(review: Review) -> list[str]:
    lines = []
    for new, old in review.conflicts[:_CONFLICTS_SHOWN]:
        kind = "pending" if old["status"] == "pending" else "live rule"
        lines.append(inert(f"- {named(new)} contradicts the {kind} {named(old)}"))
    if hidden := review.conflicts[_CONFLICTS_SHOWN:]:
        lines.append(f"- and {len(hidden)} more")
    return ["### Conflicts", "\n".join(lines)] if lines else []


def _statistics(review: Review) -> str:
    counts = review.counts
    return (
        "**Statistics:**\n"
        "| Pending | Approved | Rejected | Applied | Expired |\n"
        "|---------|----------|----------|---------|---------|\n"
        f"| {counts['pending']:<7} | {counts['approved']:<8} | {counts['rejected']:<8} "
        f"| {counts['applied']:<7} | {counts['expired']:<7} |"
    )


def _items(review: Review) -> list[str]:
    title = "All Corrections" if review.query.everything else "Pending Corrections"
    count = len(review.ungrouped)
    blocks = [f"### {title} ({count})"] if count else []
    blocks += [
        f"---\n{item_block(item)}\n\n**Actions:** [Approve] [Reject] [Modify]" for item in review.items
    ]
    if review.items:
        blocks.append("---")
    if review.more:
        blocks.append(
            f"{review.more} more not shown. Add `--page {review.query.page + 1}` for the next page."
        )
    elif not review.items and not review.groups_shown:
        blocks.append(f"There is no page {review.query.page}.")
    return blocks


def _groups(review: Review) -> list[str]:
    actions = "**Actions:** [Approve All] [Reject All] [Review Individually]"
    blocks = [f"{group_block(number, group)}\n\n{actions}" for number, group in review.groups_shown]
    return ["### Similar Corrections (grouped)", *blocks] if blocks else []


def group_block(number: int, group: list[Record]) -> str:
    lines = [f"**Group {number}:** {quoted(group[0]['correction'])} ({len(group)} occurrences)"]
    for record in group[:_MEMBERS_SHOWN]:
        wording = "" if record["correction"] == group[0]["correction"] else quoted(record["correction"])
        lines.append(
            f"- {record['id']}: Confidence {record['confidence']:.2f}, {record['ts'][:10]} {wording}"
        )
    if hidden := group[_MEMBERS_SHOWN:]:
        lines.append(f"- and {len(hidden)} more")
    return "\n".join(map(inert, lines))


def repeated_rules(review: Review, label: Label) -> list[str]:
    concerns = [concern for concern in review.concerns if concern.kind == "repeated"]
    return _concern_blocks("### Rules That Keep Being Repeated", concerns, label)


def other_concerns(review: Review, label: Label) -> list[str]:
    concerns = [concern for concern in review.concerns if concern.kind != "repeated"]
    return _concern_blocks("### Rules That Need a Decision", concerns, label)


def _concern_blocks(title: str, concerns: list[Concern], label: Label) -> list[str]:
    blocks = []
    for concern in concerns:
        record = concern.record
        rule = label(record["id"])
        heading = f"**{rule}** | ID: `{record['id']}` | {quoted(record['correction'])}"
        blocks.append("\n".join(map(inert, [heading, concern.note, _commands(concern, rule)])))
    return [title, *blocks] if blocks else []


def _commands(concern: Concern, rule: str) -> str:
    first, *others = (command.format(rule) for command in concern.commands)
    return f"Send `/reflect {first}`, or {' or '.join(f'`{other}`' for other in others)}."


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
