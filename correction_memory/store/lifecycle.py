"""How long a record lasts. `expired` is worked out here on reading, and never stored by us."""

from __future__ import annotations

from .agents import agent_key
from .project import same_name
from .records import changed
from .times import DAY, NEVER, to_iso, to_seconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .schema import Record, Status
    from .settings import Settings

LIVE = ("approved", "applied")
CONFIDENT = 0.85
AUTO_STORE_CONFIDENCE = 0.95
_REPEATS_KEPT = 50


def last_said(record: Record) -> float:
    return to_seconds(record["renewed_at"] or record["approved_at"] or record["ts"])


def expires_at(record: Record, settings: Settings) -> float:
    if record["status"] == "pending":
        if record["conflicts_with"]:
            return NEVER
        days = settings.rule_days if is_auto_stored(record, settings) else settings.pending_days
        return last_said(record) + days * DAY
    if record["status"] == "approved" and not record["pinned"] and not record["guards"]:
        return last_said(record) + settings.rule_days * DAY
    return last_said(record) if record["status"] == "expired" else NEVER


def status_of(record: Record, settings: Settings, now: float) -> Status:
    return "expired" if expires_at(record, settings) <= now else record["status"]


def is_auto_stored(record: Record, settings: Settings) -> bool:
    return record["auto_stored"] and record["status"] == "pending" and settings.auto_store


def said_again(record: Record, settings: Settings, now: float) -> Record:
    """Counts the repeat and restarts the record's clock."""
    repeats = record["repeats"]
    if status_of(record, settings, now) in LIVE:
        repeats = [*repeats, to_iso(now)][-_REPEATS_KEPT:]
    return changed(record, count=record["count"] + 1, renewed_at=to_iso(now), repeats=repeats)


def same_audience(first: Record, second: Record) -> bool:
    return agent_key(first["agent"]) == agent_key(second["agent"]) and same_scope(first, second)


def covers(wider: Record, other: Record) -> bool:
    """Whether everyone who would get `other` gets `wider`."""
    same_agent = not wider["agent"] or agent_key(wider["agent"]) == agent_key(other["agent"])
    return same_agent and (holds_everywhere(wider) or same_scope(wider, other))


def same_scope(first: Record, second: Record) -> bool:
    if first["repository"] and second["repository"]:
        if first["repository"] == second["repository"]:
            return True
        if not same_name(first["repository"], second["repository"]):
            return False
    return first["project"] == second["project"] and bool(first["project"] or not first["repository"])


def holds_everywhere(record: Record) -> bool:
    return not record["project"] and not record["repository"]
