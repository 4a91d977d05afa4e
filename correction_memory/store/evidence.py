"""What hooks note about themselves and about each rule, for `doctor`, `why` and `stats`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ..text import files
from ..text.redact import redact
from ..text.times import to_iso
from . import jsonl
from .jsonl import dump_lines, read_objects
from .layout import Layout

_FAULTS_KEPT = 50
_QUIET_SECONDS = 86400

_LOG = "log.jsonl"
_FOLD_AT_BYTES = 128_000
_HITS_KEPT = 5


def beat(layout: Layout, hook: str) -> None:
    """`hook` is a file name such as `claude-prompt`."""
    path = os.path.join(layout.heartbeats, hook)
    try:
        try:
            os.utime(path)
        except FileNotFoundError:
            layout.prepare(layout.heartbeats)
            files.append(path, b"", durable=False)
    except OSError:
        pass


def last_runs(layout: Layout) -> dict[str, float]:
    stamps = {
        name: files.stamp(os.path.join(layout.heartbeats, name)) for name in files.listing(layout.heartbeats)
    }
    return {name: stamp[1] / 1e9 for name, stamp in stamps.items() if stamp}


def faults(layout: Layout) -> list[dict[str, Any]]:
    """Oldest first, each with `ts`, `hook`, `message` and `detail`."""

    return read_objects(layout.faults)


def log_fault(layout: Layout, now: float, hook: str, message: str, detail: str = "") -> bool:
    """False if the same fault was logged within a day: the user has been told. Raises OSError."""

    message = redact(message[:2000])
    known, since = faults(layout), to_iso(now - _QUIET_SECONDS)
    if any(fault.get("message") == message and fault.get("ts", "") > since for fault in known):
        return False
    fault = {"ts": to_iso(now), "hook": hook, "message": message, "detail": redact(detail[-4000:])}
    layout.prepare()
    files.replace(layout.faults, dump_lines([*known, fault][-_FAULTS_KEPT:]), durable=False)
    return True


class Evidence:
    """Totals by rule id."""

    def __init__(self) -> None:
        self.deliveries: dict[str, int] = {}
        self.last_delivered: dict[str, str] = {}
        self.guard_hits: dict[str, int] = {}
        self.recent_hits: dict[str, list[list[str]]] = {}  # time, level, agent
        self.preambles = 0
        self.characters = 0

    def add(self, event: dict[str, Any]) -> None:
        kind = event.get("event")
        if kind == "delivery":
            ids = event["ids"]
            self._merge(
                dict.fromkeys(ids, 1), dict.fromkeys(ids, event["ts"]), {}, {}, 1, event["characters"]
            )
        elif kind == "guard":
            hit = [event["ts"], event["level"], event["agent"]]
            self._merge({}, {}, {event["id"]: 1}, {event["id"]: [hit]}, 0, 0)
        elif kind == "totals":
            self._merge(**event["totals"])

    def _merge(
        self,
        deliveries: dict[str, int],
        last_delivered: dict[str, str],
        guard_hits: dict[str, int],
        recent_hits: dict[str, list[list[str]]],
        preambles: int,
        characters: int,
    ) -> None:
        for totals, counts in ((self.deliveries, deliveries), (self.guard_hits, guard_hits)):
            for key, count in counts.items():
                totals[key] = totals.get(key, 0) + count
        for key, moment in last_delivered.items():
            self.last_delivered[key] = max(moment, self.last_delivered.get(key, ""))
        for key, hits in recent_hits.items():
            self.recent_hits[key] = sorted(self.recent_hits.get(key, []) + hits)[-_HITS_KEPT:]
        self.preambles += preambles
        self.characters += characters


def note_delivery(layout: Layout, now: float, ids: Iterable[str], characters: int) -> None:
    _note(layout, {"event": "delivery", "ts": to_iso(now), "ids": list(ids), "characters": characters})


def note_guard_hit(layout: Layout, now: float, rule_id: str, level: str, agent: str) -> None:
    _note(layout, {"event": "guard", "ts": to_iso(now), "id": rule_id, "level": level, "agent": agent})


def read_evidence(layout: Layout) -> Evidence:
    names = [name for name in files.listing(layout.evidence) if name.endswith(".jsonl")]
    return _sum(os.path.join(layout.evidence, name) for name in names)


def _note(layout: Layout, event: dict[str, object]) -> None:
    try:
        layout.prepare(layout.evidence)
        size = files.append(os.path.join(layout.evidence, _LOG), jsonl.dumps(event) + b"\n", durable=False)
        if size > _FOLD_AT_BYTES:
            _fold(layout.evidence)
    except OSError:
        pass  # A lost count must not cost a delivery.


def _fold(folder: str) -> None:
    """Sums the log into the totals. Renaming a file claims it, so two hooks never sum the same one."""
    claimed = []
    for name in files.listing(folder):
        if name == _LOG or name.startswith("totals-"):
            path = os.path.join(folder, f"claimed-{os.urandom(6).hex()}.jsonl")
            try:
                os.rename(os.path.join(folder, name), path)
            except FileNotFoundError:
                continue
            claimed.append(path)
    line = jsonl.dumps({"event": "totals", "totals": vars(_sum(claimed))}) + b"\n"
    files.replace(os.path.join(folder, f"totals-{os.urandom(6).hex()}.jsonl"), line, durable=False)
    for path in claimed:
        files.remove(path)


def _sum(paths: Iterable[str]) -> Evidence:
    evidence = Evidence()
    for path in paths:
        for event in jsonl.read_objects(path):
            try:
                evidence.add(event)
            except (KeyError, TypeError, AttributeError):
                continue
    return evidence
