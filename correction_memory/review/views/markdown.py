"""The review dashboard as Markdown."""

from __future__ import annotations

from ...store.records import Record
from ...text.display import counted, inert, quoted
from ..queue import Item, Review, confidence_colour
from ..wording import around, where
from . import notes

MARKERS = {"green": "🟢", "yellow": "🟡", "red": "🔴"}
TITLE = "## Correction Review"
_MEMBERS_SHOWN = 10
_CONFLICTS_SHOWN = 20
_ALL_EXPIRED = (
    "No active corrections. All pending corrections have expired.\n\n"
    "**Tip:** Corrections expire if not reviewed promptly.\n"
    "Consider reviewing corrections more frequently."
)


def dashboard(review: Review) -> str:
    repeated = _concerns(review, "### Rules That Keep Being Repeated", {"repeated"})
    others = _concerns(review, "### Rules That Need a Decision", set(notes.CONCERN_ACTIONS) - {"repeated"})
    if review.more_concerns:
        others.append(f"{counted(review.more_concerns, 'more rule')} after these.")
    if review.matching:
        body = [_statistics(review), *repeated, *_groups(review), *conflicts(review), *_items(review)]
    else:
        body = [nothing_to_review(review), *repeated]
    return "\n\n".join(filter(None, [TITLE, *body, *others, notes.elsewhere(review)])) + "\n"


def item_block(item: Item, limit: int = 100) -> str:
    record = item.record
    marker = MARKERS[confidence_colour(record["confidence"])]
    lines = [
        f"**#{item.number}** | ID: `{record['id']}` | Confidence: {record['confidence']:.2f}"
        f" | Target: {record['target']} {marker}",
        f"**Pattern:** {record['pattern']}",
        f"**Original:** {_text(record['issue'], limit)}",
        f"**Corrected:** {_text(record['correction'], limit)}",
        f"**Context:** {_text(around(record['context'], record['correction'], limit), limit + 6)}",
        f"**Agent:** {notes.agent_label(record)} | **Created:** {record['ts'][:10]}",
        f"**Scope:** {where(record)}" + ("" if item.status == "pending" else f" | **Status:** {item.status}"),
        *(line for label, note in notes.item_notes(item) for line in f"**{label}:** {note}".split("\n")),
    ]
    return "\n".join(map(inert, lines))


def _text(text: str, limit: int) -> str:
    return quoted(text, limit) if text else "(not specified)"


def _statistics(review: Review) -> str:
    stats = review.counts
    return (
        "**Statistics:**\n"
        "| Pending | Approved | Rejected | Applied | Expired |\n"
        "|---------|----------|----------|---------|---------|\n"
        f"| {stats['pending']:<7} | {stats['approved']:<8} | {stats['rejected']:<8} "
        f"| {stats['applied']:<7} | {stats['expired']:<7} |"
    )


def nothing_to_review(review: Review) -> str:
    if review.all_expired:
        return _ALL_EXPIRED
    stats = review.counts
    hidden = (
        f" ({stats['pending']} pending outside this filter.)" if stats["pending"] > review.elsewhere else ""
    )
    return (
        f"No pending corrections to review.{hidden}\n\n"
        f"**Statistics:**\n- Total captured: {stats['total']}\n- Applied: {stats['applied']}\n"
        f"- Rejected: {stats['rejected']}\n\n"
        "Use `/reflect --all` to see correction history."
    )


def _items(review: Review) -> list[str]:
    title = "All Corrections" if review.query.everything else "Pending Corrections"
    count = len(review.matching) - sum(map(len, review.groups))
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
    blocks = []
    for number, group in review.groups_shown:
        lines = [f"**Group {number}:** {quoted(group[0]['correction'])} ({len(group)} occurrences)"]
        lines += [_member(record, group[0]) for record in group[:_MEMBERS_SHOWN]]
        if group[_MEMBERS_SHOWN:]:
            lines.append(f"- and {len(group) - _MEMBERS_SHOWN} more")
        blocks += [
            "\n".join(map(inert, lines)),
            "**Actions:** [Approve All] [Reject All] [Review Individually]",
        ]
    return ["### Similar Corrections (grouped)", *blocks] if blocks else []


def _member(record: Record, lead: Record) -> str:
    line = f"- {record['id']}: Confidence {record['confidence']:.2f}, {record['ts'][:10]}"
    return line if record["correction"] == lead["correction"] else f"{line} {quoted(record['correction'])}"


def conflicts(review: Review) -> list[str]:
    lines = [
        inert(
            f"- {notes.named(new)} contradicts the "
            f"{'pending' if old['status'] == 'pending' else 'live rule'} {notes.named(old)}"
        )
        for new, old in review.conflicts[:_CONFLICTS_SHOWN]
    ]
    if review.conflicts[_CONFLICTS_SHOWN:]:
        lines.append(f"- and {len(review.conflicts) - _CONFLICTS_SHOWN} more")
    return ["### Conflicts", "\n".join(lines)] if lines else []


def _concerns(review: Review, title: str, kinds: set[str]) -> list[str]:
    blocks = []
    for number, concern in enumerate(review.concerns, 1):
        if concern.kind in kinds:
            record = concern.record
            lines = [
                f"**R{number}** | ID: `{record['id']}` | {quoted(record['correction'])}",
                notes.concern_note(concern),
                "**Actions:** " + " ".join(f"[{action}]" for action in notes.CONCERN_ACTIONS[concern.kind]),
            ]
            blocks.append("\n".join(map(inert, lines)))
    return [title, *blocks] if blocks else []
