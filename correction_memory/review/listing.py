"""Records as commands and functions hand them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypedDict

from ..errors import InvalidInputError
from ..store import lifecycle, records
from ..store.contexts import with_contexts
from ..store.records import STATUSES, TARGETS, Record, agent_key
from ..store.store import Store
from ..text.times import NEVER, to_iso


class Stats(TypedDict):
    total: int
    pending: int
    approved: int
    rejected: int
    applied: int
    expired: int


def count_statuses(statuses: Iterable[str]) -> Stats:
    counts = Counter(statuses)
    return Stats(
        total=sum(counts.values()),
        pending=counts["pending"],
        approved=counts["approved"],
        rejected=counts["rejected"],
        applied=counts["applied"],
        expired=counts["expired"],
    )


def matching(candidates: Iterable[Record], agent: str | None, target: str | None) -> list[Record]:
    found = list(candidates)
    if agent is not None:
        key = agent_key(records.checked_agent(agent))
        found = [record for record in found if agent_key(record["agent"]) == key]
    if target is not None:
        target = records.checked_choice("target", target, TARGETS)
        found = [record for record in found if record["target"] == target]
    return found


def select(
    store: Store,
    candidates: Iterable[Record],
    statuses: Sequence[str],
    agent: str | None = None,
    target: str | None = None,
    limit: int | None = None,
) -> list[Record]:
    if limit is not None and limit < 0:
        raise InvalidInputError("The limit cannot be negative; give 0 or more.")
    wanted = {records.checked_choice("status", status, STATUSES) for status in statuses}
    return [record for record in matching(candidates, agent, target) if store.status(record) in wanted][
        :limit
    ]


def public(store: Store, found: Sequence[Record]) -> list[Record]:
    """With their context, their status as it is now, and `expires_at`."""

    def shown(record: Record) -> Record:
        until = lifecycle.expires_at(record, store.settings)
        expires_at = None if until == NEVER else to_iso(until)
        copies = {key: list(value) for key, value in record.items() if isinstance(value, list)}
        return records.changed(record, **copies, status=store.status(record), expires_at=expires_at)

    return [shown(record) for record in with_contexts(store.layout, found)]
