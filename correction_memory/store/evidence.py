"""What hooks note about themselves and about each rule, for `doctor`, `why` and `stats`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ..text import files
from ..text.redact import redact
from ..text.times import DAY, to_iso
from . import jsonl
from .layout import Layout

_FAULTS_KEPT = 50
_LOG = "log.jsonl"
_FOLD_AT_BYTES = 128_000
_HITS_KEPT = 5
_STOPS_KEPT = 5000
_DAYS_KEPT = 40


def beat(layout: Layout, hook: str) -> None:
    """Notes that a hook, such as `claude-prompt`, has run."""
    path = os.path.join(layout.heartbeats, hook)
    with suppress(OSError):
        if not os.path.exists(path):
            layout.prepare(layout.heartbeats)
            files.create(path)
        os.utime(path)


def last_runs(layout: Layout) -> dict[str, float]:
    folder = layout.heartbeats
    return {name: os.path.getmtime(os.path.join(folder, name)) for name in files.listing(folder)}


def faults(layout: Layout) -> list[dict[str, Any]]:
    """Returns the faults oldest first, each with `ts`, `hook`, `message` and `detail`."""
    return jsonl.read_objects(layout.faults)


def log_fault(layout: Layout, now: float, hook: str, message: str, detail: str = "") -> bool:
    """Logs a fault, or returns False if it was logged within a day. Raises OSError."""
    message = redact(message[:2000])
    known = faults(layout)
    since = to_iso(now - DAY)
    if any(fault.get("message") == message and fault.get("ts", "") > since for fault in known):
        return False
    fault = {"ts": to_iso(now), "hook": hook, "message": message, "detail": redact(detail[-4000:])}
    layout.prepare()
    files.replace(layout.faults, jsonl.dump_lines([*known, fault][-_FAULTS_KEPT:]), durable=False)
    return True


class Stop(NamedTuple):
    """One time that a rule's guard held a call or a turn back."""

    ts: str
    rule: str
    level: str
    id: str  # Its part before the hyphen is the same for a call that was tried again.
    override: str = ""  # How the user let it through: `once`, `session`, `always` or `dialog`.


class Evidence:
    """Totals by rule id, and the latest stops and days one by one."""

    def __init__(self) -> None:
        self.deliveries = Counter[str]()
        self.last_delivered: dict[str, str] = {}
        self.guard_hits = Counter[str]()
        self.recent_hits: dict[str, list[list[str]]] = {}  # time, level, agent
        self.preambles_by_day = Counter[str]()
        self.characters_by_day = Counter[str]()
        self.stop_rows: list[list[str]] = []
        self.overrides: dict[str, str] = {}  # By a stop's id.

    def stops(self, since: float = 0) -> list[Stop]:
        """Returns them oldest first. A warning stops nothing, and is not among them."""
        start = to_iso(since)
        rows = sorted(self.stop_rows, key=lambda row: row[0])
        return [
            Stop(*row)._replace(override=self.overrides.get(row[3], "")) for row in rows if row[0] >= start
        ]

    def overridden_running(self, rule_id: str) -> list[Stop]:
        """Returns the rule's stops that were overridden since the last one that stood, newest first."""
        found: list[Stop] = []
        for stop in reversed([stop for stop in self.stops() if stop.rule == rule_id]):
            if stop.override:
                found.append(stop)
            elif not found or stop.id.partition("-")[0] != found[-1].id.partition("-")[0]:
                break  # Otherwise the agent only tried the same call twice before the user answered.
        return found

    def delivered(self, since: float) -> tuple[int, int]:
        """Returns how many preambles and characters were sent, from that day on."""
        days = [day for day in self.preambles_by_day if day >= to_iso(since)[:10]]
        preambles = sum(self.preambles_by_day[day] for day in days)
        characters = sum(self.characters_by_day[day] for day in days)
        return preambles, characters

    def add(self, event: dict[str, Any]) -> None:
        kind = event.get("event")
        if kind == "delivery":
            self._merge(last_delivered=dict.fromkeys(event["ids"], event["ts"]))
            self.deliveries.update(set(event["ids"]))
            self.preambles_by_day[event["ts"][:10]] += 1
            self.characters_by_day[event["ts"][:10]] += event["characters"]
        elif kind == "guard":
            rule_id = event["id"]
            hit = [event["ts"], event["level"], event["agent"]]
            self._merge(guard_hits={rule_id: 1}, recent_hits={rule_id: [hit]})
            if event["level"] != "warn":
                self.stop_rows.append([event["ts"], rule_id, event["level"], event.get("stop", "")])
        elif kind == "override":
            self.overrides[event["stop"]] = event["how"]
        elif kind == "totals":
            self._merge(**event["totals"])

    def trimmed(self) -> dict[str, Any]:
        """Returns what is kept when the log is folded."""
        rows = sorted(self.stop_rows, key=lambda row: row[0])[-_STOPS_KEPT:]
        days = sorted(self.preambles_by_day)[-_DAYS_KEPT:]
        return {
            **vars(self),
            "stop_rows": rows,
            "overrides": dict(list(self.overrides.items())[-_STOPS_KEPT:]),
            "preambles_by_day": {day: self.preambles_by_day[day] for day in days},
            "characters_by_day": {day: self.characters_by_day[day] for day in days},
        }

    def _merge(self, **totals: Any) -> None:
        for name in ("deliveries", "guard_hits", "preambles_by_day", "characters_by_day"):
            getattr(self, name).update(totals.get(name))
        for key, moment in totals.get("last_delivered", {}).items():
            self.last_delivered[key] = max(moment, self.last_delivered.get(key, ""))
        for key, hits in totals.get("recent_hits", {}).items():
            self.recent_hits[key] = sorted(self.recent_hits.get(key, []) + hits)[-_HITS_KEPT:]
        self.stop_rows += [row for row in totals.get("stop_rows", ()) if len(row) == 4]
        self.overrides.update(totals.get("overrides", {}))


def note_delivery(layout: Layout, now: float, ids: Iterable[str], characters: int) -> None:
    _note(layout, {"event": "delivery", "ts": to_iso(now), "ids": list(ids), "characters": characters})


def note_guard_hit(
    layout: Layout, now: float, rule_id: str, level: str, agent: str, stop_id: str = ""
) -> None:
    hit = {"ts": to_iso(now), "id": rule_id, "level": level, "agent": agent, "stop": stop_id}
    _note(layout, {"event": "guard", **hit})


def note_override(layout: Layout, stop_id: str, how: str) -> None:
    _note(layout, {"event": "override", "stop": stop_id, "how": how})


def read_evidence(layout: Layout) -> Evidence:
    names = [name for name in files.listing(layout.evidence) if name.endswith(".jsonl")]
    return _sum(os.path.join(layout.evidence, name) for name in names)


def _note(layout: Layout, event: dict[str, object]) -> None:
    with suppress(OSError):  # A lost count must not cost a delivery.
        layout.prepare(layout.evidence)
        size = files.append(os.path.join(layout.evidence, _LOG), jsonl.dumps(event) + b"\n", durable=False)
        if size > _FOLD_AT_BYTES:
            _fold(layout.evidence)


def _fold(folder: str) -> None:
    """Sums the log into the totals. Renaming a file claims it, so two hooks never sum the same one."""
    claimed = []
    for name in files.listing(folder):
        if name == _LOG or name.startswith("totals-"):
            path = os.path.join(folder, f"claimed-{os.urandom(6).hex()}.jsonl")
            with suppress(FileNotFoundError):
                os.rename(os.path.join(folder, name), path)
                claimed.append(path)
    line = jsonl.dumps({"event": "totals", "totals": _sum(claimed).trimmed()}) + b"\n"
    files.replace(os.path.join(folder, f"totals-{os.urandom(6).hex()}.jsonl"), line, durable=False)
    for path in claimed:
        files.remove(path)


def _sum(paths: Iterable[str]) -> Evidence:
    evidence = Evidence()
    for path in paths:
        for event in jsonl.read_objects(path):
            with suppress(KeyError, TypeError, AttributeError):
                evidence.add(event)
    return evidence
