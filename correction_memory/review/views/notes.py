"""The warnings and hints that every front end shows beside an item or a rule."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...guard.check import phrase
from ...guard.drafting import Draft
from ...guard.literal import literal_guards
from ...store.blocks import files_of
from ...store.records import Record
from ...text.display import counted, one_line, quoted
from ...text.times import DAY, HOUR, to_date
from ..concerns import Concern
from ..queue import Item, Review

CONCERN_ACTIONS = {
    "repeated": ("Reword", "Guard"),
    "missing": ("Restore", "Forget"),
    "rewritten": ("Keep", "Reword", "Forget"),
    "lapsing": ("Renew", "Pin", "Let go"),
    "lapsed": ("Renew", "Pin", "Let go"),
    "contradicts": ("Forget", "Reword"),
    "unused": ("Forget", "Keep"),
}


def item_notes(item: Item) -> list[tuple[str, str]]:
    """Each a label and a sentence."""
    record, notes = item.record, []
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
    if guards := guards_off(record):
        notes.append(("Imported", f"Came with {counted(len(guards), 'guard')}, which approving leaves off."))
    if record["rejection_reason"]:
        notes.append(("Reason", quoted(record["rejection_reason"])))
    if item.auto_stored and item.status == "pending":
        notes.append(
            (
                "Note",
                f"This correction was auto-stored due to high confidence ({record['confidence']:.2f}).\n"
                "It will be applied automatically unless you reject it.",
            )
        )
    return notes


def concern_note(concern: Concern) -> str:
    record = concern.record
    if concern.kind == "repeated":
        return f"You had to repeat this {counted(len(record['repeats']), 'time')} since it became a rule."
    if concern.kind == "missing":
        return f"Its line has gone from {one_line(record['applied_to'] or 'its file')}."
    if concern.kind == "rewritten":
        return f"Its line in {one_line(files_of(record)[-1])} has changed or gone. The rule still holds."
    if concern.other:
        return f"It contradicts the live rule {quoted(concern.other['correction'], 60)}."
    if concern.kind == "unused":
        return f"It has reached no agent on this machine since {to_date(concern.date)}."
    return f"{'Lapses' if concern.kind == 'lapsing' else 'Lapsed'} on {to_date(concern.date)}."


def elsewhere(review: Review) -> str:
    """`/reflect more` comes to them after the last page."""
    command = "." if review.more else ": `/reflect more`."
    return f"{review.elsewhere} pending in other projects{command}" if review.elsewhere else ""


def named(record: Record) -> str:
    return f"{record['id']} {quoted(record['correction'])}"


def agent_label(record: Record) -> str:
    return f"@agent-{one_line(record['agent'])}" if record["agent"] else "(global)"


def guard_draft(record: Record, root: str | None = None) -> Draft:
    """Guards that could enforce the rule. `root` is the checkout, whose files say what "the tests" are."""

    if imported := guards_off(record):
        draft = Draft(list(imported), [])
    else:
        draft = Draft(literal_guards(record["correction"], record["project"] and (root or record["project"])))
    return Draft([{**guard, "level": "ask"} for guard in draft.guards], draft.uncovered)


def guard_offer(record: Record, command: str) -> str:
    """For a rule with no guard, if one can be drafted. `command` turns it on."""
    if record["guards"] or not (guards := guard_draft(record).guards):
        return ""

    return f"`{command}` also guards against {one_line(' and '.join(map(phrase, guards)))}."


def not_covered(parts: Sequence[str]) -> str:
    return f"Not covered: {', '.join(quoted(part, 60) for part in parts)}." if parts else ""


def guards_off(record: Record) -> list[dict[str, str]]:
    """The guards that came with an import, and that the user has not turned on."""
    listed = record.get("guards_off")
    on = [{**guard, "level": ""} for guard in record["guards"] if isinstance(guard, dict)]
    guards = [guard for guard in listed if isinstance(guard, dict)] if isinstance(listed, list) else []
    return [guard for guard in guards if {**guard, "level": ""} not in on]
