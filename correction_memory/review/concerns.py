"""Rules, rather than captures, that need a decision."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..match.similarity import cluster, with_issue
from ..store import lifecycle
from ..store.blocks import has_left_its_file
from ..store.evidence import read_evidence
from ..store.records import Record
from ..store.scope import can_meet
from ..store.store import Store
from ..text.times import DAY, to_seconds
from .applying import is_missing

# Most urgent first.
Kind = Literal["repeated", "missing", "rewritten", "lapsing", "lapsed", "contradicts", "unused"]

_REPEATS_THAT_WORRY = 2
_UNUSED_DAYS = 90


@dataclass
class Concern:
    kind: Kind
    record: Record
    date: float = 0  # When it lapses, or since when it is unused.
    other: Record | None = None  # The rule that it contradicts.


def recent_repeats(record: Record, now: float) -> int:
    """Times that the user had to say a live rule again in the last 30 days."""
    return sum(to_seconds(moment) > now - 30 * DAY for moment in record["repeats"])


def find_concerns(
    store: Store,
    near: Sequence[Record],
    far: Sequence[Record] = (),
    contradicting: Sequence[tuple[Record, Record]] = (),
) -> list[Concern]:
    """Of the rules of other projects, `far`, only the unused: the user may never go back there."""
    now, settings, concerns = store.now(), store.settings, []
    for record in filter(_is_rule, near):
        until = lifecycle.expires_at(record, settings)
        if is_missing(record):
            concerns.append(Concern("missing", record, until))
        elif until > now and has_left_its_file(record):
            concerns.append(Concern("rewritten", record, until))
        elif until > now and not record["guards"] and recent_repeats(record, now) >= _REPEATS_THAT_WORRY:
            concerns.append(Concern("repeated", record, until))
        elif now - settings.pending_days * DAY < until < now + settings.warning_seconds:
            concerns.append(Concern("lapsing" if until > now else "lapsed", record, until))
    for newer, older in contradicting:
        concerns += [Concern("contradicts", newer, other=older), Concern("contradicts", older, other=newer)]
    concerns += _unused(store, _live(store, [*near, *far]))
    one_each = {concern.record["id"]: concern for concern in reversed(concerns)}
    return sorted(
        (concern for concern in concerns if one_each[concern.record["id"]] is concern), key=_urgency
    )


def contradictions(rules: Sequence[Record]) -> list[tuple[Record, Record]]:
    """Pairs that one agent could get together. Rules for different files may well differ."""
    if len(rules) < 2:
        return []

    found = cluster([with_issue(rule["correction"], rule["issue"]) for rule in rules])
    pairs = ((rules[first], rules[second]) for first, second in found.conflicts)
    return [
        (a, b)
        for a, b in pairs
        if can_meet(a, b) and (a["paths"] == b["paths"] or not (a["paths"] and b["paths"]))
    ]


def _is_rule(record: Record) -> bool:
    return record["status"] in lifecycle.LIVE and not record["merged_into"]


def _live(store: Store, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if _is_rule(record) and store.status(record) in lifecycle.LIVE]


def _urgency(concern: Concern) -> tuple[int, int, float]:
    repeats = 0 if concern.other else len(concern.record["repeats"])  # A pair stays together.
    return get_args(Kind).index(concern.kind), -repeats, concern.date


def _unused(store: Store, rules: Sequence[Record]) -> list[Concern]:
    """A pin, a guard and a line in a file all do their work with no delivery of ours."""
    since = store.now() - _UNUSED_DAYS * DAY
    plain = (
        r for r in rules if r["status"] == "approved" and not (r["pinned"] or r["guards"] or r["written_in"])
    )
    old = [rule for rule in plain if lifecycle.last_said(rule) < since and not _awaits_its_files(rule)]
    sent = read_evidence(store.layout).last_delivered if old else {}
    last = ((r, max(lifecycle.last_said(r), to_seconds(sent.get(r["id"], r["ts"])))) for r in old)
    return [Concern("unused", rule, moment) for rule, moment in last if moment < since]


def _awaits_its_files(rule: Record) -> bool:
    """A rule for some paths costs nothing until they are touched, so it is unused only once they are gone."""
    root = rule["project"]
    folders = (re.sub(r"[^/]*[*?\[{].*", "", glob).lstrip("/") for glob in rule["paths"])
    return any(not root or os.path.exists(os.path.join(root, folder)) for folder in folders)
