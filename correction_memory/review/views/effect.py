"""Whether rules work: one rule's story, and the picture across all of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...deliver.preamble import entry
from ...guard.call import GuardError
from ...guard.check import phrase
from ...guard.kinds import kind_of
from ...store import lifecycle
from ...store.evidence import Evidence
from ...store.lifecycle import as_rule
from ...store.records import Record
from ...store.store import Store
from ...text.display import counted, one_line, quoted
from ...text.times import DAY, to_date, to_seconds
from ..applying import is_missing
from ..concerns import recent_repeats
from ..wording import reach, where, who
from .notes import guards_off

_WEEKS = 8
_BAR_WIDTH = 30
_MOST_NAMED = 5
_CHARACTERS_A_TOKEN = 4
_ORIGINS = {
    "typed": "You typed it",
    "order": "You ordered it kept",
    "rejection": "You typed it when refusing a tool call",
    "proposed": "An agent proposed it",
    "scan": "A scan found it in a transcript",
    "import": "It was imported",
    "team": "You trusted it from the team's file",
}


def story(store: Store, record: Record, evidence: Evidence) -> str:
    """`record` needs its context."""
    key, status = record["id"], store.status(record)
    channel = "" if record["session_channel"] == "unknown" else f", in {record['session_channel']}"
    last_sent = evidence.last_delivered.get(key)
    live = status in lifecycle.LIVE or (
        status == "pending" and lifecycle.is_auto_stored(record, store.settings)
    )
    rows = [
        ("Rule", f"{key}: {record['correction']}"),
        ("Issue", record["issue"]),
        ("Origin", f"{_ORIGINS.get(record['source'], 'It was logged')} on {record['ts'][:10]}{channel}"),
        ("Context", record["context"] and quoted(record["context"], 300)),
        ("Replaces", record["replaces"]),
        ("Status", _status(record, status)),
        (
            "Reaches",
            reach(record, store.settings)[4:]
            if live
            else f"nobody now (meant for {who(record)}, {where(record)})",
        ),
        (
            "File",
            record["applied_to"] and record["applied_to"] + (" (its line has gone)" * is_missing(record)),
        ),
        *(("Guard", guard_label(guard)) for guard in record["guards"]),
        *(("Guard, off", guard_label(guard)) for guard in guards_off(record)),
        (
            "Delivered",
            counted(evidence.deliveries.get(key, 0), "time")
            + (f", last on {last_sent[:10]}" if last_sent else ""),
        ),
        ("Guard hits", str(evidence.guard_hits.get(key, 0))),
        *(
            ("", f"{ts[:10]} {ts[11:16]} UTC: {level}, {agent}")
            for ts, level, agent in evidence.recent_hits.get(key, [])
        ),
        ("Said again", _said_again(record)),
    ]
    return "".join(f"{label and label + ':':<12}{one_line(text)}\n" for label, text in rows if text)


def guard_label(guard: Any) -> str:
    try:
        kind_of(guard)
    except GuardError as error:
        return one_line(f"off, since {error}")
    return one_line(f"{guard['level']} on {phrase(guard)}")


def overview(store: Store, records: Sequence[Record], evidence: Evidence) -> str:
    live = [r for r in records if store.status(r) in lifecycle.LIVE and not r["merged_into"]]
    sections = [
        _weekly_chart(records, store.now()),
        _not_working(live, evidence, store.now()),
        _guards_at_work(live, evidence),
        _cost(store, live, evidence),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _status(record: Record, status: str) -> str:
    details = [
        record["approved_at"] and status != "rejected" and f"approved on {record['approved_at'][:10]}",
        record["pinned"] and "pinned",
        record["merged_into"] and f"delivered as one with {record['merged_into']}",
        record["rejection_reason"],
        record["replaced_by"] and f"replaced by {record['replaced_by']}",
    ]
    return status + (f" ({', '.join(str(detail) for detail in details if detail)})" if any(details) else "")


def _said_again(record: Record) -> str:
    repeats = record["repeats"]
    return f"{counted(len(repeats), 'time')} while live" + (
        f", last on {repeats[-1][:10]}" if repeats else ""
    )


def _weekly_chart(records: Sequence[Record], now: float) -> str:
    weeks = [0] * _WEEKS
    for moment in (moment for record in records for moment in record["repeats"]):
        if (ago := max(0, int((now - to_seconds(moment)) // (7 * DAY)))) < _WEEKS:
            weeks[ago] += 1
    scale = min(1.0, _BAR_WIDTH / max(1, *weeks))
    bars = (
        f"  {to_date(now - ago * 7 * DAY)}  {count:>3} {'█' * math.ceil(count * scale)}".rstrip()
        for ago, count in reversed(list(enumerate(weeks)))
    )
    return "\n".join(["Repeats per week (times you said a live rule again), by the week's last day:", *bars])


def _not_working(live: Sequence[Record], evidence: Evidence, now: float) -> str:
    failing = sorted((r for r in live if recent_repeats(r, now)), key=lambda r: -recent_repeats(r, now))
    lines = [
        f"  {r['id']} {quoted(r['correction'], 60)}: said again {counted(recent_repeats(r, now), 'time')}, "
        f"delivered {counted(evidence.deliveries.get(r['id'], 0), 'time')}"
        for r in failing[:_MOST_NAMED]
    ]
    return "\n".join(["Rules that are not working (reword or guard them):", *lines]) if lines else ""


def _guards_at_work(live: Sequence[Record], evidence: Evidence) -> str:
    hits = evidence.guard_hits
    guarded = sorted((r for r in live if r["guards"]), key=lambda r: -hits.get(r["id"], 0))
    total = sum(hits.get(r["id"], 0) for r in guarded)
    lines = [
        f"  {r['id']} {quoted(r['correction'], 60)}: {counted(hits[r['id']], 'time')}"
        for r in guarded[:_MOST_NAMED]
        if hits.get(r["id"])
    ]
    heading = f"Guards: on {counted(len(guarded), 'rule')}, and they stepped in {counted(total, 'time')}."
    return "\n".join([heading, *lines]) if guarded else ""


def _cost(store: Store, live: Sequence[Record], evidence: Evidence) -> str:
    size = sum(len(entry(1, as_rule(record))) for record in live)
    lines = [
        "Context cost:",
        f"  {counted(len(live), 'live rule')}: {size:,} characters, "
        f"roughly {size // _CHARACTERS_A_TOKEN:,} tokens.",
        f"  The budget is {store.settings.budget:,} characters an agent.",
    ]
    if evidence.preambles:
        average = evidence.characters // evidence.preambles
        lines.append(
            f"  {counted(evidence.preambles, 'preamble')} sent, of {average:,} characters on average."
        )
    return "\n".join(lines)
