"""What one review shows. Front ends only lay this out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import InvalidInputError
from ..match.similarity import cluster, with_issue
from ..project import Project
from ..store import lifecycle
from ..store.contexts import with_contexts
from ..store.records import Record
from ..store.scope import can_meet, holds_in
from ..store.store import Store
from ..text.times import DAY
from .applying import FileSearch
from .concerns import Concern, contradictions, find_concerns
from .decide import Reviewer
from .listing import Stats, count_statuses, matching
from .paraphrases import with_paraphrases

_PAGE, _PAGE_WITH_ALL = 20, 50
_MOST_CONCERNS = 10


@dataclass(frozen=True)
class Query:
    agent: str | None = None
    target: str | None = None
    everything: bool = False
    dedupe: bool = False
    page: int = 1
    page_size: int | None = None
    # What holds here is `near`, and comes first. `project` is that too, with no word of the rest.
    place: Literal["any", "near", "far", "project"] = "any"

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
class Review:
    query: Query
    stats: Stats
    counts: Stats  # To show: a wording that another has replaced was not turned down.
    problems: list[str]
    matching: list[Record]  # All pages.
    items: list[Item] = field(default_factory=list)  # This page, less what is shown in groups.
    more: int = 0
    elsewhere: int = 0  # Pending in other projects, and left out.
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


def build_review(reviewer: Reviewer, query: Query, *, with_concerns: bool = True) -> Review:
    if query.page < 1:
        raise InvalidInputError("Pages are numbered from 1.")
    store = reviewer.store
    snapshot = store.read()
    now = store.now()
    status = {key: lifecycle.status_of(r, store.settings, now) for key, r in snapshot.records.items()}
    filtered = matching(snapshot.newest_first(), query.agent, query.target)
    if query.place == "project" and not reviewer.project:
        raise InvalidInputError("There is no project here; do this in a session or terminal inside one.")
    near, far = split_by_place(filtered, reviewer.project)
    parts = {"any": [near, far], "far": [far]}.get(query.place, [near])
    filtered = [record for part in parts for record in part]
    queues = ([record for record in part if status[record["id"]] == "pending"] for part in parts)
    pending = [record for queue in queues for record in sorted(queue, key=_repeats_first)]
    live = {key: record for key, record in snapshot.records.items() if status[key] in lifecycle.LIVE}
    shown = filtered if query.everything else pending
    counts = count_statuses(
        status[key] for key, record in snapshot.records.items() if not is_reworded(record)
    )
    review = Review(query, count_statuses(status.values()), counts, snapshot.problems, shown)
    if query.place == "near":
        review.elsewhere = sum(status[record["id"]] == "pending" for record in far)
    if query.dedupe and pending:
        review.groups, review.conflicts = find_duplicates(pending, list(live.values()))
        review.groups = with_paraphrases(store.layout, pending, review.groups, review.conflicts)
    shows_concerns = query.page == 1 and with_concerns
    rules = [r for r in filtered if r["id"] in live and not r["merged_into"]]
    contradicting = contradictions(rules) if query.dedupe or shows_concerns else []
    if query.dedupe:
        review.conflicts += contradicting
    grouped = {record["id"] for group in review.groups for record in group}
    single = [record for record in shown if record["id"] not in grouped]
    review.items = describe_items(reviewer, single[query.span], live, query.span.start + 1)
    review.more = len(single[query.span.stop :]) + sum(map(len, review.groups[query.span.stop :]))
    if shows_concerns:
        concerns = find_concerns(store, filtered, far if query.place == "near" else (), contradicting)
        review.concerns, review.more_concerns = concerns[:_MOST_CONCERNS], len(concerns[_MOST_CONCERNS:])
    review.all_expired = (
        not pending and not review.elsewhere and _went_unreviewed(store, filtered, bool(live))
    )
    return review


def split_by_place(records: Iterable[Record], here: Project | None) -> tuple[list[Record], list[Record]]:
    """What holds here, and the rest. Outside any project, as in a chat app, nothing is set apart."""
    near: list[Record] = []
    far: list[Record] = []
    for record in records:
        (near if not here or holds_in(record, here) else far).append(record)
    return near, far


def is_reworded(record: Record) -> bool:
    return record["status"] == "rejected" and record["rejection_reason"] in ("modified", "repeat")


def _repeats_first(record: Record) -> int:
    return -record["count"] if record["source"] == "scan" else -1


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

    texts, rules = ([with_issue(r["correction"], r["issue"]) for r in records] for records in (pending, live))
    found = cluster(texts, rules, [record["target"] for record in pending])
    groups = [sorted((pending[at] for at in group), key=lambda r: -r["confidence"]) for group in found.groups]
    pairs = [(pending[at], live[other]) for at, other in found.rule_conflicts]
    pairs += [(pending[at], pending[other]) for at, other in found.conflicts]
    conflicts = [(new, old) for new, old in pairs if can_meet(new, old)]
    return sorted(groups, key=len, reverse=True), conflicts


def _went_unreviewed(store: Store, candidates: Sequence[Record], any_live: bool) -> bool:
    """Someone whose rules are in use is not scolded for ever about a capture that expired long ago."""
    since = store.now() - store.settings.rule_days * DAY if any_live else 0
    expiries = (lifecycle.expires_at(r, store.settings) for r in candidates if r["status"] == "pending")
    return any(expiry > since for expiry in expiries)
