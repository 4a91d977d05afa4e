"""What a review shows: the pending corrections, and the rules that need a decision."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict, cast

from ..errors import InvalidInputError
from ..match.similarity import cluster, with_issue
from ..project import Project
from ..store import lifecycle, records
from ..store.blocks import files_of, has_left_its_file
from ..store.contexts import with_contexts
from ..store.evidence import Evidence, read_evidence
from ..store.lifecycle import LIVE
from ..store.records import STATUSES, TARGETS, Record, agent_key
from ..store.scope import can_meet, holds_in
from ..store.store import Store
from ..text.display import counted, one_line, quoted
from ..text.times import DAY, NEVER, to_date, to_iso, to_seconds
from .applying import is_missing
from .decide import Reviewer
from .guarding import describe_guards, guard_offer, is_guarded, judge_offer
from .intake import this_project

Pair = tuple[Record, Record]

# What the user can do about each kind of concern, the most urgent first.
_COMMANDS = {
    "overridden": ['guard {} except "NAME"', "guard {} warn", "dismiss {}"],
    "repeated": ["reword {} NEW TEXT", "guard {}", "dismiss {}"],
    "missing": ["restore {}", "forget {}"],
    "rewritten": ["renew {}", "reword {} NEW TEXT", "forget {}"],
    "lapsing": ["renew {}", "pin {}", "forget {}"],
    "lapsed": ["renew {}", "pin {}", "forget {}"],
    "contradicts": ["forget {}", "reword {} NEW TEXT", "dismiss {}"],
    "unused": ["forget {}", "renew {}"],
}
_COUNTED = ("pending", "approved", "rejected", "applied", "expired")  # In the specification's order.
_MOST_CONCERNS = 10
_OVERRIDES_THAT_WORRY = 3
_REPEATS_THAT_WORRY = 2
_UNUSED_DAYS = 90


class Stats(TypedDict):
    total: int
    pending: int
    approved: int
    rejected: int
    applied: int
    expired: int


class Query(NamedTuple):
    agent: str | None = None
    target: str | None = None
    everything: bool = False
    dedupe: bool = False
    only_here: bool = False
    page: int = 1
    page_size: int = 20

    @property
    def span(self) -> slice:
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)


class Item(NamedTuple):
    number: int
    record: Record
    status: str
    seconds_left: float
    auto_stored: bool
    opposes: Record | None
    resembles: Record | None
    already_in: str | None = None  # The instruction file that says it.


class Concern(NamedTuple):
    kind: str
    record: Record
    note: str
    order: float = 0  # Among those of its kind.
    commands: Sequence[str] = ()


@dataclass
class Review:
    query: Query
    counts: Stats
    matching: list[Record]  # All pages.
    items: list[Item] = field(default_factory=list)  # This page, less what is shown in groups.
    more: int = 0
    elsewhere: int = 0  # Pending in other projects, and left out.
    groups: list[list[Record]] = field(default_factory=list)
    conflicts: list[Pair] = field(default_factory=list)  # The newer first.
    concerns: list[Concern] = field(default_factory=list)
    more_concerns: int = 0
    expired: list[Record] = field(default_factory=list)  # Lately, and unreviewed.

    @property
    def groups_shown(self) -> list[tuple[int, list[Record]]]:
        return list(enumerate(self.groups, 1))[self.query.span]

    @property
    def ungrouped(self) -> list[Record]:
        grouped = {record["id"] for group in self.groups for record in group}
        return [record for record in self.matching if record["id"] not in grouped]


def count_statuses(statuses: Iterable[str]) -> Stats:
    counts = Counter(statuses)
    return cast(Stats, {"total": sum(counts.values()), **{status: counts[status] for status in _COUNTED}})


def counts_to_show(store: Store, stored: Iterable[Record]) -> Stats:
    """Counts each rule once: not its earlier wordings, and not its copies."""
    return count_statuses(store.status(record) for record in stored if not _is_stand_in(record))


def _is_stand_in(record: Record) -> bool:
    if record["status"] != "rejected":
        return bool(record["merged_into"])
    return bool(record["team"]) or record["rejection_reason"] in ("modified", "repeat")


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
    found = [record for record in candidates if store.status(record) in wanted]
    if agent is not None:
        key = agent_key(records.checked_agent(agent))
        found = [record for record in found if agent_key(record["agent"]) == key]
    if target is not None:
        target = records.checked_choice("target", target, TARGETS)
        found = [record for record in found if record["target"] == target]
    return found[:limit]


def public(store: Store, found: Sequence[Record], reviewer: Reviewer | None = None) -> list[Record]:
    """Returns records as JSON shows them: with their context, their status as it is now, and `expires_at`."""

    def shown(record: Record) -> Record:
        until = lifecycle.expires_at(record, store.settings)
        expires_at = None if until == NEVER else to_iso(until)
        copies = {key: list(value) for key, value in record.items() if isinstance(value, list)}
        return records.changed(record, **copies, status=store.status(record), expires_at=expires_at)

    return list(map(shown, reviewer.with_contexts(found) if reviewer else with_contexts(store.layout, found)))


def split_by_place(found: Iterable[Record], here: Project | None) -> tuple[list[Record], list[Record]]:
    """Returns what holds here, and the rest. Outside any project, as in a chat app, nothing is set apart."""
    near: list[Record] = []
    far: list[Record] = []
    for record in found:
        (near if not here or holds_in(record, here) else far).append(record)
    return near, far


def build_review(
    reviewer: Reviewer, stored: Sequence[Record], query: Query, paraphrases: Sequence[Sequence[str]] = ()
) -> Review:
    """`stored` is every record, newest first. A model took each group of `paraphrases` for one rule."""
    if query.page < 1:
        raise InvalidInputError("Pages are numbered from 1.")
    if query.only_here:
        this_project(reviewer.context)
    store = reviewer.store
    filtered = select(store, stored, STATUSES, query.agent, query.target)
    near, far = split_by_place(reviewer.shown(filtered), reviewer.project)
    parts = [near] if query.only_here else [near, far]
    shown = [record for part in parts for record in part]
    pending = [
        record for part in parts for record in sorted(select(store, part, ["pending"]), key=_most_said)
    ]
    review = Review(query, counts_to_show(store, stored), shown if query.everything else pending)
    if not query.only_here:
        review.elsewhere = len(select(store, filtered, ["pending"])) - len(pending)
    live = select(store, reviewer.shown(stored), LIVE)
    contradicting = _contradictions(live_rules(store, shown)) if query.dedupe or query.page == 1 else []
    if query.dedupe:
        review.groups, review.conflicts = find_duplicates(pending, live)
        review.groups = _with_paraphrases(review, pending, paraphrases)
        review.conflicts += contradicting
    single = review.ungrouped
    review.items = describe_items(reviewer, single[query.span], live, query.span.start + 1)
    review.more = len(single[query.span.stop :]) + sum(map(len, review.groups[query.span.stop :]))
    if query.page == 1:
        concerns = find_concerns(store, shown, contradicting)
        review.concerns = [_with_commands(reviewer, concern) for concern in concerns[:_MOST_CONCERNS]]
        review.more_concerns = len(concerns[_MOST_CONCERNS:])
        review.expired = _expired_unreviewed(store, shown, any_live=bool(live))
    return review


def _with_commands(reviewer: Reviewer, concern: Concern) -> Concern:
    """Offers a guard only if there is one to be had."""
    rule = concern.record
    commands = _COMMANDS[concern.kind]
    if concern.kind == "repeated" and not (guard_offer(rule) or judge_offer(reviewer.context, rule)):
        commands = [command for command in commands if command != "guard {}"]
    return concern._replace(commands=commands)


def describe_items(
    reviewer: Reviewer, page: Sequence[Record], live: Iterable[Record], first_number: int = 1
) -> list[Item]:
    store = reviewer.store
    rules = {rule["id"]: rule for rule in live if reviewer.can_show(rule)}
    return [
        Item(
            number=number,
            record=record,
            status=store.status(record),
            seconds_left=lifecycle.expires_at(record, store.settings) - store.now(),
            auto_stored=lifecycle.is_auto_stored(record, store.settings),
            opposes=rules.get(record["conflicts_with"] or "") if record["status"] == "pending" else None,
            resembles=rules.get(record["resembles"] or "") if record["status"] == "pending" else None,
        )
        for number, record in enumerate(reviewer.with_contexts(page), first_number)
    ]


def find_duplicates(
    pending: Sequence[Record], live: Sequence[Record]
) -> tuple[list[list[Record]], list[Pair]]:
    """Returns groups, the largest first and each led by its surest wording; and conflicts."""
    if not pending:
        return [], []
    found = cluster(_texts(pending), _texts(live), [record["target"] for record in pending])
    groups = [_surest_first(pending[at] for at in group) for group in found.groups]
    pairs = [(pending[at], live[other]) for at, other in found.rule_conflicts]
    pairs += [(pending[at], pending[other]) for at, other in found.conflicts]
    return sorted(groups, key=len, reverse=True), [(new, old) for new, old in pairs if can_meet(new, old)]


def _with_paraphrases(
    review: Review, pending: Sequence[Record], paraphrases: Sequence[Sequence[str]]
) -> list[list[Record]]:
    """Joins groups and adds to them. Two records that are known to conflict never share one."""
    by_id = {record["id"]: record for record in pending}
    groups = review.groups
    for ids in paraphrases:
        members = {key: by_id[key] for key in ids if key in by_id}
        touched = [group for group in groups if any(record["id"] in members for record in group)]
        members.update((record["id"], record) for group in touched for record in group)
        has_conflict = any(new["id"] in members and old["id"] in members for new, old in review.conflicts)
        if len(members) > 1 and not has_conflict:
            groups = [*(group for group in groups if group not in touched), _surest_first(members.values())]
    return sorted(groups, key=len, reverse=True)


def _expired_unreviewed(store: Store, candidates: Iterable[Record], *, any_live: bool) -> list[Record]:
    """Someone whose rules are in use is not told for ever about a capture that expired long ago."""
    since = store.now() - store.settings.rule_days * DAY if any_live else 0
    unreviewed = (record for record in candidates if record["status"] == "pending")
    return [r for r in unreviewed if since < lifecycle.expires_at(r, store.settings) <= store.now()]


def recent_repeats(record: Record, now: float) -> int:
    """Counts the times that the user had to say a live rule again in the last 30 days."""
    return sum(to_seconds(moment) > now - 30 * DAY for moment in record["repeats"])


def find_concerns(
    store: Store, candidates: Sequence[Record], contradicting: Sequence[Pair] = ()
) -> list[Concern]:
    """Returns at most one for each rule, the most urgent first."""
    evidence = read_evidence(store.layout)
    rules = [record for record in candidates if record["status"] in LIVE and not record["merged_into"]]
    concerns = list(filter(None, (_concern_about(store, rule, evidence) for rule in rules)))
    for newer, older in contradicting:
        if not any(_is_dismissed_since(rule, max(newer["ts"], older["ts"])) for rule in (newer, older)):
            for rule, other in ((newer, older), (older, newer)):
                note = f"It contradicts the live rule {quoted(other['correction'], 60)}."
                concerns.append(Concern("contradicts", rule, note))
    concerns += _unused(store, live_rules(store, rules), evidence)
    first = {concern.record["id"]: concern for concern in reversed(concerns)}
    concerns = [concern for concern in concerns if first[concern.record["id"]] is concern]
    return sorted(concerns, key=lambda concern: (list(_COMMANDS).index(concern.kind), concern.order))


def _concern_about(store: Store, rule: Record, evidence: Evidence) -> Concern | None:
    now = store.now()
    until = lifecycle.expires_at(rule, store.settings)
    if is_missing(rule):
        return Concern(
            "missing", rule, f"Its line has gone from {one_line(rule['applied_to'] or 'its file')}."
        )
    if until > now and has_left_its_file(rule):
        path = one_line(files_of(rule)[-1])
        return Concern("rewritten", rule, f"Its line in {path} has changed or gone. The rule still holds.")
    if _is_overridden(rule, evidence):
        note = f"You overrode its guard the last three times. {describe_guards(rule['guards'])}"
        return Concern("overridden", rule, note)
    is_repeated = until > now and recent_repeats(rule, now) >= _REPEATS_THAT_WORRY
    if is_repeated and not is_guarded(rule) and not _is_dismissed_since(rule, rule["repeats"][-1]):
        note = f"You had to repeat this {counted(len(rule['repeats']), 'time')} since it became a rule."
        return Concern("repeated", rule, note, -len(rule["repeats"]))
    if now < until < now + store.settings.warning_seconds:
        return Concern("lapsing", rule, f"Lapses on {to_date(until)}.", until)
    if now - store.settings.pending_days * DAY < until <= now:
        return Concern("lapsed", rule, f"Lapsed on {to_date(until)}.", until)
    return None


def _is_overridden(rule: Record, evidence: Evidence) -> bool:
    """Overrides count from the last time that the user dealt with the guard, as `/allow always` does too."""
    if not is_guarded(rule):
        return False
    since = max(rule["dismissed_at"] or "", rule["guards_changed_at"] or "")
    stops = [stop for stop in evidence.overridden_running(rule["id"]) if stop.ts > since]
    return len(stops) >= _OVERRIDES_THAT_WORRY and stops[0].override != "always"


def _is_dismissed_since(rule: Record, moment: str) -> bool:
    return (rule["dismissed_at"] or "") >= moment


def _contradictions(rules: Sequence[Record]) -> list[Pair]:
    """Returns pairs that one agent could get together. Rules for different files may well differ."""
    if len(rules) < 2:
        return []
    pairs = ((rules[first], rules[second]) for first, second in cluster(_texts(rules)).conflicts)
    return [(a, b) for a, b in pairs if can_meet(a, b) and _share_files(a, b)]


def _share_files(first: Record, second: Record) -> bool:
    return first["paths"] == second["paths"] or not (first["paths"] and second["paths"])


def _unused(store: Store, rules: Sequence[Record], evidence: Evidence) -> list[Concern]:
    """A pin, a guard and a line in a file all do their work with no delivery of ours."""
    concerns = []
    for rule in rules:
        if rule["status"] == "approved" and not (rule["pinned"] or rule["guards"] or rule["written_in"]):
            moments = (evidence.last_delivered.get(rule["id"]), rule["dismissed_at"])
            last = max([lifecycle.last_said(rule), *map(to_seconds, filter(None, moments))])
            if last < store.now() - _UNUSED_DAYS * DAY and not _awaits_its_files(rule):
                note = f"It has reached no agent on this machine since {to_date(last)}."
                concerns.append(Concern("unused", rule, note, last))
    return concerns


def _awaits_its_files(rule: Record) -> bool:
    """A rule for some paths costs nothing until they are touched, so it is unused only once they are gone."""
    root = rule["project"]
    folders = (re.sub(r"[^/]*[*?\[{].*", "", glob).lstrip("/") for glob in rule["paths"])
    return any(not root or os.path.exists(os.path.join(root, folder)) for folder in folders)


def live_rules(store: Store, candidates: Iterable[Record]) -> list[Record]:
    """Leaves out the copies, so that each rule comes once."""
    return [record for record in select(store, candidates, LIVE) if not record["merged_into"]]


def _texts(found: Iterable[Record]) -> list[str]:
    return [with_issue(record["correction"], record["issue"]) for record in found]


def _surest_first(group: Iterable[Record]) -> list[Record]:
    return sorted(group, key=lambda record: -record["confidence"])


def _most_said(record: Record) -> int:
    return -record["count"] if record["source"] == "scan" else -1
