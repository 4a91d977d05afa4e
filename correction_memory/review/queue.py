"""What one review shows. Front ends only lay this out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import InvalidInputError
from ..model import lifecycle
from ..model.record import Record
from ..model.scope import can_meet
from ..store.contexts import with_contexts
from ..store.store import Store
from ..text.times import DAY, to_seconds
from .applying import FileSearch, is_missing
from .decide import Reviewer
from .listing import Stats, count_statuses, matching

_PAGE, _PAGE_WITH_ALL = 20, 50
_MOST_CONCERNS = 10
_REPEATS_THAT_WORRY = 2


@dataclass(frozen=True)
class Query:
    agent: str | None = None
    target: str | None = None
    everything: bool = False
    dedupe: bool = False
    page: int = 1
    page_size: int | None = None

    @property
    def size(self) -> int:
        return self.page_size or (_PAGE_WITH_ALL if self.everything else _PAGE)

    @property
    def span(self) -> slice:
        return slice((self.page - 1) * self.size, self.page * self.size)


@dataclass
class Item:
    number: int
    record: Record
    status: str
    seconds_left: float
    auto_stored: bool
    opposes: Record | None
    resembles: Record | None
    already_in: str | None


@dataclass
class Concern:
    """A rule, rather than a capture, that needs a decision."""

    kind: Literal["repeated", "missing", "lapsing", "lapsed"]
    record: Record
    until: float


@dataclass
class Review:
    query: Query
    stats: Stats
    problems: list[str]
    matching: list[Record]  # All pages.
    items: list[Item] = field(default_factory=list)  # This page, less what is shown in groups.
    more: int = 0
    groups: list[list[Record]] = field(default_factory=list)
    conflicts: list[tuple[Record, Record]] = field(default_factory=list)  # The newer first.
    concerns: list[Concern] = field(default_factory=list)
    more_concerns: int = 0
    all_expired: bool = False

    @property
    def groups_shown(self) -> list[tuple[int, list[Record]]]:
        return list(enumerate(self.groups, 1))[self.query.span]


def confidence_colour(confidence: float) -> Literal["green", "yellow", "red"]:
    shown = round(confidence, 2)
    return "green" if shown >= 0.85 else "yellow" if shown >= 0.6 else "red"


def build_review(reviewer: Reviewer, query: Query) -> Review:
    if query.page < 1:
        raise InvalidInputError("Pages are numbered from 1.")
    store = reviewer.store
    snapshot = store.read()
    now = store.now()
    status = {key: lifecycle.status_of(r, store.settings, now) for key, r in snapshot.records.items()}
    filtered = matching(snapshot.newest_first(), query.agent, query.target)
    pending = [record for record in filtered if status[record["id"]] == "pending"]
    pending.sort(key=lambda record: -record["count"] if record["source"] == "scan" else -1)  # Repeats lead.
    live = {key: record for key, record in snapshot.records.items() if status[key] in lifecycle.LIVE}
    shown = filtered if query.everything else pending
    review = Review(query, count_statuses(status.values()), snapshot.problems, shown)
    if query.dedupe and pending:
        review.groups, review.conflicts = find_duplicates(pending, list(live.values()))
    grouped = {record["id"] for group in review.groups for record in group}
    single = [record for record in shown if record["id"] not in grouped]
    review.items = describe_items(reviewer, single[query.span], live, query.span.start + 1)
    review.more = len(single[query.span.stop :]) + sum(map(len, review.groups[query.span.stop :]))
    if query.page == 1:
        concerns = find_concerns(store, filtered)
        review.concerns, review.more_concerns = concerns[:_MOST_CONCERNS], len(concerns[_MOST_CONCERNS:])
    review.all_expired = not pending and _went_unreviewed(store, filtered, bool(live))
    return review


def describe_items(
    reviewer: Reviewer, page: Sequence[Record], live: dict[str, Record], first_number: int = 1
) -> list[Item]:
    store, search = reviewer.store, FileSearch(reviewer.targets)
    return [
        Item(
            number=number,
            record=record,
            status=store.status(record),
            seconds_left=lifecycle.expires_at(record, store.settings) - store.now(),
            auto_stored=lifecycle.is_auto_stored(record, store.settings),
            opposes=live.get(record["conflicts_with"] or "") if record["status"] == "pending" else None,
            resembles=live.get(record["resembles"] or "") if record["status"] == "pending" else None,
            already_in=search.holder_of(record) if record["status"] == "pending" else None,
        )
        for number, record in enumerate(with_contexts(store.layout, page), first_number)
    ]


def find_duplicates(
    pending: Sequence[Record], live: Sequence[Record]
) -> tuple[list[list[Record]], list[tuple[Record, Record]]]:
    """Groups, the largest first and each led by its surest wording; and conflicts."""
    from ..match.similarity.search import cluster, with_issue

    texts, rules = ([with_issue(r["correction"], r["issue"]) for r in records] for records in (pending, live))
    found = cluster(texts, rules, [record["target"] for record in pending])
    groups = [sorted((pending[at] for at in group), key=lambda r: -r["confidence"]) for group in found.groups]
    pairs = [(pending[at], live[other]) for at, other in found.rule_conflicts]
    pairs += [(pending[at], pending[other]) for at, other in found.conflicts]
    conflicts = [(new, old) for new, old in pairs if can_meet(new, old)]
    return sorted(groups, key=len, reverse=True), conflicts


def recent_repeats(record: Record, now: float) -> int:
    """Times that the user had to say a live rule again in the last 30 days."""
    return sum(to_seconds(moment) > now - 30 * DAY for moment in record["repeats"])


def find_concerns(store: Store, candidates: Sequence[Record]) -> list[Concern]:
    now, settings, concerns = store.now(), store.settings, []
    for record in candidates:
        if record["status"] not in lifecycle.LIVE or record["merged_into"]:
            continue
        until = lifecycle.expires_at(record, settings)
        if is_missing(record):
            concerns.append(Concern("missing", record, until))
        elif until > now and not record["guards"] and recent_repeats(record, now) >= _REPEATS_THAT_WORRY:
            concerns.append(Concern("repeated", record, until))
        elif now - settings.pending_days * DAY < until < now + settings.warning_seconds:
            concerns.append(Concern("lapsing" if until > now else "lapsed", record, until))
    order = ("repeated", "missing", "lapsing", "lapsed")
    return sorted(concerns, key=lambda c: (order.index(c.kind), -len(c.record["repeats"]), c.until))


def _went_unreviewed(store: Store, candidates: Sequence[Record], any_live: bool) -> bool:
    """Someone whose rules are in use is not scolded for ever about a capture that expired long ago."""
    since = store.now() - store.settings.rule_days * DAY if any_live else 0
    expiries = (lifecycle.expires_at(r, store.settings) for r in candidates if r["status"] == "pending")
    return any(expiry > since for expiry in expiries)
