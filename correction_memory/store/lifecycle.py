"""How long a record lasts. `expired` is worked out here on reading, and never stored by us."""

from __future__ import annotations

from typing import Any, cast

from ..text.times import DAY, NEVER, to_iso, to_seconds
from .records import KEYS, Record, Rule, Status, agent_key, changed
from .settings import Settings

LIVE = ("approved", "applied")
CONFIDENT = 0.85
AUTO_STORE_CONFIDENCE = 0.95
_REPEATS_KEPT = 50
_INDEXED = [name for name, key in KEYS.items() if key.indexed]


def last_said(record: Record) -> float:
    return to_seconds(record["renewed_at"] or record["approved_at"] or record["ts"])


def expires_at(record: Record, settings: Settings) -> float:
    if record["status"] == "pending":
        if record["conflicts_with"]:
            return NEVER
        days = settings.rule_days if is_auto_stored(record, settings) else settings.pending_days
        return last_said(record) + days * DAY
    if record["status"] == "approved" and not record["pinned"] and not record["guards"]:
        if record["team"] or (record["kept"] and not settings.kept_rules_lapse):
            return NEVER
        return last_said(record) + settings.rule_days * DAY
    return last_said(record) if record["status"] == "expired" else NEVER


def status_of(record: Record, settings: Settings, now: float) -> Status:
    return "expired" if expires_at(record, settings) <= now else record["status"]


def is_auto_stored(record: Record, settings: Settings) -> bool:
    return record["auto_stored"] and record["status"] == "pending" and settings.auto_store


def as_rule(record: Record, until: float = NEVER) -> Rule:
    rule: Any = {name: record.get(name) for name in _INDEXED}
    rule.update(agent_key=agent_key(record["agent"]), said=last_said(record), until=until)
    if record["status"] != "applied":
        rule["applied_to"] = None
    return cast(Rule, rule)


def said_again(record: Record, settings: Settings, now: float) -> Record:
    """Counts the repeat and restarts the record's clock."""
    repeats = record["repeats"]
    if status_of(record, settings, now) in LIVE:
        repeats = [*repeats, to_iso(now)][-_REPEATS_KEPT:]
    return changed(record, count=record["count"] + 1, renewed_at=to_iso(now), repeats=repeats)
