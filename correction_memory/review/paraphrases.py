"""The pending records that the listener took for one rule, the last time that it was asked."""

from __future__ import annotations

from collections.abc import Sequence

from ..store.layout import Layout
from ..store.records import Record
from ..store.sessions import Session

_NOTES, _NAME = "all-sessions", "paraphrases"


def note_paraphrases(layout: Layout, groups: Sequence[Sequence[str]]) -> None:
    Session(layout, _NOTES).set(_NAME, {"groups": groups})


def with_paraphrases(
    layout: Layout,
    pending: Sequence[Record],
    groups: list[list[Record]],
    conflicts: Sequence[tuple[Record, Record]],
) -> list[list[Record]]:
    """`groups`, joined and added to. Two records that are known to conflict never share one."""
    by_id = {record["id"]: record for record in pending}
    for ids in (Session(layout, _NOTES).get(_NAME) or {}).get("groups", []):
        members = {key: by_id[key] for key in ids if key in by_id}
        touched = [group for group in groups if any(record["id"] in members for record in group)]
        members.update((record["id"], record) for group in touched for record in group)
        if len(members) > 1 and not any(a["id"] in members and b["id"] in members for a, b in conflicts):
            joined = sorted(members.values(), key=lambda record: -record["confidence"])
            groups = [*(group for group in groups if group not in touched), joined]
    return sorted(groups, key=len, reverse=True)
