"""Phrases that every front end uses for a rule."""

from __future__ import annotations

from ..model import lifecycle
from ..model.agents import GENERAL, GLOBAL, MAIN, agent_key
from ..text.display import one_line
from ..text.times import NEVER, to_date

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..model.record import Record
    from ..model.settings import Settings

_RESERVED = {GLOBAL: "every agent", MAIN: "the main agent", GENERAL: "subagents of no particular type"}


def who(record: Record) -> str:
    return _RESERVED.get(agent_key(record["agent"])) or one_line(record["agent"] or "")


def where(record: Record) -> str:
    place = record["project"] or record["repository"]
    name = (place or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
    paths = f", on {one_line(' or '.join(record['paths']))}" if record["paths"] else ""
    return (f"in the project {one_line(name)}" if place else "everywhere") + paths


def how_long(record: Record, settings: Settings) -> str:
    until = lifecycle.expires_at(record, settings)
    return "with no end date" if until == NEVER else f"until {to_date(until)}"


def reach(record: Record, settings: Settings) -> str:
    """Who will get the rule, where and for how long."""
    return f"for {who(record)}, {where(record)}, {how_long(record, settings)}"
