"""One line an item, for a long queue and for live rules."""

from __future__ import annotations

from collections.abc import Sequence

from ...store.records import Record
from ...store.scope import holds_everywhere
from ...store.store import Store
from ...text.display import counted, inert, quoted
from ...text.times import DAY
from ..concerns import Concern
from ..queue import Item, Review, confidence_colour
from ..wording import how_long, stands_alone, where, who
from . import markdown, notes


def page(review: Review) -> str:
    counts = ", ".join(
        f"{count} {name}" for name, count in review.counts.items() if count and name != "total"
    )
    lines = [f"Correction Review: {counts}"]
    for number, group in review.groups_shown:
        lines.append(f"G{number} {quoted(group[0]['correction'])} ({len(group)} occurrences)")
    lines += map(item_line, review.items)
    lines += "".join(markdown.conflicts(review)[1:]).splitlines()
    lines += [_concern_line(number, concern) for number, concern in enumerate(review.concerns, 1)]
    if review.more_concerns:
        lines.append(f"{counted(review.more_concerns, 'more rule')} after these.")
    if review.matching and not review.items and not review.groups_shown:
        lines.append(f"There is no page {review.query.page}.")
    more = f"{review.more} more: `/reflect more`." if review.more else ""
    lines.append(
        " ".join(filter(None, [more, notes.elsewhere(review), "`/reflect show N` gives one in full."]))
    )
    return "\n".join(map(inert, lines))


def item_line(item: Item) -> str:
    record = item.record
    facts = [
        *_audience(record),
        record["count"] > 1 and f"said {record['count']} times",
        item.opposes and f"contradicts {quoted(item.opposes['correction'], 40)}",
        item.resembles and f"repeats or amends {quoted(item.resembles['correction'], 40)}",
        item.already_in and "already written in a file",
        item.auto_stored and "auto-stored",
        item.seconds_left < DAY and "expires within a day",
        not stands_alone(record["correction"]) and "needs fuller words",
    ]
    marker = markdown.MARKERS[confidence_colour(record["confidence"])]
    return inert(f"#{item.number} {marker} {quoted(record['correction'])}{_joined(facts)}")


def rules(
    store: Store, numbered: Sequence[tuple[int, Record]], total: int, elsewhere: int, search: str
) -> str:
    lines = [counted(total, "live rule") + (f" for {quoted(search, 40)}." if search else ".")]
    for number, rule in numbered:
        lasts = how_long(rule, store.settings)
        facts = [
            *_audience(rule),
            rule["pinned"] and "pinned",
            bool(rule["guards"]) and "guarded",
            rule["status"] == "applied" and "in a file",
            lasts.startswith("until") and lasts,
        ]
        lines.append(f"R{number} {quoted(rule['correction'])}{_joined(facts)}")
    if numbered and (more := total - numbered[-1][0]):
        lines.append(f"{more} more: `/reflect more`.")
    elif total and not numbered:
        lines.append("There are no more.")
    if elsewhere:
        lines.append(f"{elsewhere} more in other projects: `/reflect list --all`.")
    if numbered:
        label = f"R{numbered[0][0]}"
        lines.append(
            f"Reply `/reflect why {label}`, or with `forget`, `pin`, `guard` or `reword {label} NEW TEXT`."
        )
    return "\n".join(map(inert, lines))


def _audience(record: Record) -> list[object]:
    place = where(record).removeprefix("in the project ")
    return [record["agent"] and f"for {who(record)}", place if holds_everywhere(record) else f"in {place}"]


def _concern_line(number: int, concern: Concern) -> str:
    actions = " or ".join(notes.CONCERN_ACTIONS[concern.kind]).lower()
    return f"R{number} {quoted(concern.record['correction'], 70)} {notes.concern_note(concern)} ({actions})"


def _joined(facts: Sequence[object]) -> str:
    return "".join(f" · {fact}" for fact in facts if fact)
