"""The part of a record that hooks need, small enough to load thousands of."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Rule:
    # In the order of a cached row.
    __slots__ = (  # noqa: RUF023
        "id",
        "ts",
        "issue",
        "correction",
        "agent",
        "agent_key",
        "target",
        "project",
        "repository",
        "said",
        "until",
        "count",
        "pinned",
        "applied_to",
        "guards",
        "merged_into",
    )
    id: str
    ts: str
    issue: str
    correction: str
    agent: str | None
    agent_key: str
    target: str
    project: str | None
    repository: str | None
    said: float
    until: float
    count: int
    pinned: bool
    applied_to: str | None
    guards: list[Any]
    merged_into: str | None

    def __init__(self, row: tuple[Any, ...]) -> None:
        self.id, self.ts, self.issue, self.correction, self.agent, self.agent_key, self.target = row[:7]
        self.project, self.repository, self.said, self.until, self.count, self.pinned = row[7:13]
        self.applied_to, self.guards, self.merged_into = row[13:]
