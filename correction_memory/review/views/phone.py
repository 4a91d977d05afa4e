"""The review as short pages for a phone, where every decision is a typed reply."""

from __future__ import annotations

from ...store.records import Record
from ...store.scope import holds_everywhere
from ...text.display import counted, inert, quoted
from ..concerns import Concern
from ..queue import Item, Review, confidence_colour
from ..wording import where, who
from . import markdown, notes

PAGE_SIZE = 5
_CONCERNS_SHOWN = 3
_OTHER_WORDINGS_SHOWN = 3
_TITLE = "**Correction Review**"
_CONCERN_REPLIES = {
    "repeated": ("modify {} NEW TEXT", "guard {}"),
    "missing": ("restore {}", "forget {}"),
    "rewritten": ("renew {}", "modify {} NEW TEXT", "forget {}"),
    "lapsing": ("renew {}", "pin {}", "forget {}"),
    "lapsed": ("renew {}", "pin {}", "forget {}"),
    "contradicts": ("forget {}", "modify {} NEW TEXT"),
    "unused": ("forget {}", "renew {}"),
}
HELP = """\
`/reflect` lists what is waiting. It takes `--agent NAME`, `--target TYPE`, `--project`, `--all`, `--dedupe` \
and `--scan-history`. Then send `/reflect` and one of:
`approve 1 3`, or `approve 1-3, reject the rest`
`approve 1 everywhere`, or `here`, `pinned`, `agent NAME`, `target TYPE`, `for src/api`
`reject 2 because ...`, `modify 2 NEW TEXT`, `skip 2`
`apply 1` also writes it to its file
`approve group 1`, `reject group 1`, `show group 1`
`show 2`, `more`, `undo`

`/reflect list` and `/reflect search WORDS` show live rules. Name one by its number, its id or a few words:
`why R1`, `reword R1 NEW TEXT`, `pin R1-R10`, `renew all`, `forget the emoji rule`
`guard R1` drafts a check on tool calls
`audit` shows which rules of your instruction files get broken
`share R1` gives it to the team, and `trust` shows theirs

The numbers keep their meaning until you list again."""


def page(review: Review) -> str:
    shown = review.concerns[:_CONCERNS_SHOWN]
    concerns = [_concern(number, concern) for number, concern in enumerate(shown, 1)]
    repeated = sum(concern.kind == "repeated" for concern in shown)  # These come first.
    if later := review.more_concerns + len(review.concerns) - len(shown):
        concerns.append(f"{counted(later, 'more rule')} after these.")
    concerns += filter(None, [notes.elsewhere(review)])
    if not review.matching:
        return "\n\n".join([_TITLE, markdown.nothing_to_review(review), *concerns])
    blocks = [
        _heading(review),
        *concerns[:repeated],
        *(_group(number, group) for number, group in review.groups_shown),
        *markdown.conflicts(review),
        *map(_item, review.items),
        *concerns[repeated:],
        _replies(review),
    ]
    return "\n\n".join(blocks)


def _heading(review: Review) -> str:
    counts = review.counts
    return (
        f"{_TITLE}\n{counts['pending']} pending, {counts['approved']} approved, "
        f"{counts['rejected']} rejected, {counts['applied']} applied, {counts['expired']} expired"
    )


def _item(item: Item) -> str:
    record = item.record
    marker = markdown.MARKERS[confidence_colour(record["confidence"])]
    facts = [
        f"For {who(record)}",
        "" if holds_everywhere(record) else where(record),
        record["target"],
        f"{record['confidence']:.2f}",
        "" if item.status == "pending" else item.status,
        f"`{record['id']}`",
    ]
    lines = [
        f"**#{item.number}** {marker} {quoted(record['correction'], 200)}",
        record["issue"] and f"Original: {quoted(record['issue'])}",
        " · ".join(filter(None, facts)),
        *(f"{label}: {note}" for label, note in notes.item_notes(item)),
    ]
    return "\n".join(map(inert, filter(None, lines)))


def _group(number: int, group: list[Record]) -> str:
    lead, *others = dict.fromkeys(record["correction"] for record in group)
    lines = [f"**Group {number}:** {quoted(lead, 200)} ({len(group)} occurrences)"]
    lines += [f"Also: {quoted(wording)}" for wording in others[:_OTHER_WORDINGS_SHOWN]]
    if hidden := others[_OTHER_WORDINGS_SHOWN:]:
        lines.append(f"And {counted(len(hidden), 'more wording')}.")
    return "\n".join(map(inert, lines))


def _concern(number: int, concern: Concern) -> str:
    lines = [
        f"**R{number}** {quoted(concern.record['correction'])}",
        notes.concern_note(concern),
        _commands(*(reply.format(f"r{number}") for reply in _CONCERN_REPLIES[concern.kind])),
    ]
    return "\n".join(map(inert, lines))


def _replies(review: Review) -> str:
    lines = []
    if review.groups_shown:
        group = f"group {review.groups_shown[0][0]}"
        lines.append(_commands(f"approve {group}", f"reject {group}", f"show {group}"))
    if review.items:
        first = review.items[0].number
        decisions = ("approve {}", "reject {}", "modify {} NEW TEXT", "skip {}", "apply {}")
        lines.append(_commands(*(decision.format(first) for decision in decisions)))
    if not lines:
        return f"There is no page {review.query.page}."
    more = f"{review.more} more: `/reflect more`. " if review.more else ""
    return "\n".join([*lines, f"{more}All replies: `/reflect help`"])


def _commands(first: str, *others: str) -> str:
    return f"Reply `/reflect {first}`, or `/reflect` with " + ", ".join(f"`{other}`" for other in others)
