"""The warnings and hints that every front end shows beside an item or a rule."""

from __future__ import annotations

import math

from ...model.record import Record
from ...text.display import counted, one_line, quoted
from ...text.times import DAY, HOUR, to_date
from ..queue import Concern, Item

CONCERN_ACTIONS = {
    "repeated": ("Reword", "Guard"),
    "missing": ("Restore", "Forget"),
    "lapsing": ("Renew", "Pin", "Let go"),
    "lapsed": ("Renew", "Pin", "Let go"),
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
    return f"{'Lapses' if concern.kind == 'lapsing' else 'Lapsed'} on {to_date(concern.until)}."


def named(record: Record) -> str:
    return f"{record['id']} {quoted(record['correction'])}"


def agent_label(record: Record) -> str:
    return f"@agent-{one_line(record['agent'])}" if record["agent"] else "(global)"


def guard_hint(record: Record) -> dict[str, str] | None:
    """A guard that could enforce the rule, if one can be drafted."""
    from ...guard.draft import draft

    if imported := guards_off(record):
        return {**imported[0], "level": "ask"}
    return draft(record["correction"], record["issue"])


def guard_offer(record: Record, command: str) -> str:
    """For a rule with no guard, if one can be drafted. `command` turns it on."""
    if record["guards"] or not (guard := guard_hint(record)):
        return ""
    from ...guard.check import describe

    return f"`{command}` also asks you before {one_line(describe(guard))}."


def guards_off(record: Record) -> list[dict[str, str]]:
    """The guards that came with an import, and that the user has not turned on."""
    listed = record.get("guards_off")
    on = [{**guard, "level": ""} for guard in record["guards"] if isinstance(guard, dict)]
    guards = [guard for guard in listed if isinstance(guard, dict)] if isinstance(listed, list) else []
    return [guard for guard in guards if {**guard, "level": ""} not in on]
