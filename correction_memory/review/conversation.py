"""A review in a chat: what was last listed, and decisions by the labels that the user saw there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, replace

from ..errors import InvalidInputError
from ..match.mentions import described
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.sessions import Session
from ..store.snapshot import resolve
from ..text.display import MAX_TEXT
from .applying import is_missing
from .concerns import find_concerns
from .decide import Outcome, Reviewer
from .decision import Decision
from .listing import matching
from .queue import Item, Query, Review, build_review, describe_items, split_by_place
from .sentence import ID, Shown, parse_sentence
from .views import compact, markdown, phone, report

_NOTE = "shown"
_HANDFUL = 5  # Up to this many are worth a block each.
_PAGE_WITH_ALL = 12  # As many blocks as a host lets a hook say.
_RULES_A_PAGE, _RULES_ON_A_PHONE = 30, 10
_ONLY_FOR_RULES = ("renew", "unpin", "forget", "unguard")


class Conversation:
    """Its methods raise CorrectionMemoryError, having changed nothing, for what they cannot follow."""

    def __init__(self, reviewer: Reviewer, session: Session, *, on_phone: bool = False) -> None:
        self._reviewer = reviewer
        self._store = reviewer.store
        self._session = session
        self._on_phone = on_phone
        note = session.get(_NOTE) or {}
        self.shown = Shown(**note.get("shown", {}))
        self._query = Query(**note.get("query", {}))
        self._search: str | None = note.get("search")  # Set while the last list is one of live rules.
        self.review: Review | None = None  # What this request has listed.

    def queue(self, query: Query) -> str:
        size = phone.PAGE_SIZE if self._on_phone else _PAGE_WITH_ALL if query.everything else None
        place = "near" if query.place == "any" and not query.everything else query.place
        query = replace(query, page_size=size, place=place)
        review = self.review = build_review(self._reviewer, query)
        labels = {str(item.number): item.record["id"] for item in review.items}
        labels |= {f"r{number}": concern.record["id"] for number, concern in enumerate(review.concerns, 1)}
        groups = {str(number): [record["id"] for record in group] for number, group in review.groups_shown}
        self.shown, self._query, self._search = Shown(labels, groups), query, None
        self._save()
        if self._on_phone:
            return phone.page(review)
        is_handful = (
            max(len(review.items) + len(review.groups) + review.more, len(review.concerns)) <= _HANDFUL
        )
        return markdown.dashboard(review) if is_handful or query.everything else compact.page(review)

    def rules(self, query: Query, search: str = "") -> str:
        """Live rules, labelled R1, R2..."""
        live = matching(self._live(), query.agent, query.target)
        near, far = split_by_place(described(live, search) if search else live, self._reviewer.project)
        found = near + far if search or query.everything else near
        query = replace(query, page_size=_RULES_ON_A_PHONE if self._on_phone else _RULES_A_PAGE)
        numbered = list(enumerate(found, 1))
        # Earlier pages keep their labels.
        labels = {f"r{number}": rule["id"] for number, rule in numbered[query.span]}
        self.shown = Shown(
            {**self.shown.ids, **labels} if query.page > 1 and self._search == search else labels
        )
        self._query, self._search = query, search
        self._save()
        elsewhere = 0 if query.place == "project" else len(near + far) - len(found)
        return compact.rules(self._store, numbered[query.span], len(found), elsewhere, search)

    def more(self) -> str:
        """Decided items have left the list and later ones moved up, so this page may hold unseen ones."""
        query = self._query
        if self._search is not None:
            return self.rules(replace(query, page=query.page + 1), self._search)
        seen = {*self.shown.ids.values(), *(key for group in self.shown.groups.values() for key in group)}
        review = build_review(self._reviewer, query, with_concerns=False)
        on_page = [item.record for item in review.items] + [group[0] for _, group in review.groups_shown]
        if any(record["id"] not in seen for record in on_page):
            return self.queue(query)
        if review.elsewhere and not review.more:
            return self.queue(replace(query, place="far", page=1))
        return self.queue(replace(query, page=query.page + 1))

    def show(self, name: str) -> str:
        """One item, or each member of a group, in full."""
        group = re.fullmatch(r"(?:group\s*|g)(\d+)", name, re.IGNORECASE)
        if not name or (group and group[1] not in self.shown.groups):
            raise InvalidInputError('Say what to show, as in "show 2" or "show group 1".')
        found = [self.find(each) for each in (self.shown.groups[group[1]] if group else [name])]
        return "\n\n".join(markdown.item_block(item, MAX_TEXT) for item in self.numbered(found)) + "\n"

    def numbered(self, records: Sequence[Record]) -> list[Item]:
        """Adds records to the last list, so that they can be decided like the others."""
        items = describe_items(self._reviewer, records, {rule["id"]: rule for rule in self._live()})
        for item in items:
            item.number = self.shown.number_for(item.record["id"])
        self._save()
        return items

    def find(self, name: str) -> Record:
        """By its label, its id or, for a live rule, a description."""
        is_label = re.fullmatch(rf"(?i)#?r?\d+|{ID}", name)
        everything = self._store.read().records
        key = name if name in everything else self.shown.id_of(name) if is_label else self._describe(name)
        return resolve(everything.values(), key)

    def say(self, sentence: str) -> str:
        return self.decide(parse_sentence(sentence, self.shown, self._all_for, self._describe))

    def decide(self, decisions: Sequence[Decision]) -> str:
        if not decisions:
            return "Nothing on the last list is still waiting for that.\n"
        before = self._store.read().records
        for decision in decisions:
            decision.ids = [key for label in decision.ids for key in self.shown.ids_of(label)]
            for key in decision.ids if decision.action in _ONLY_FOR_RULES else ():
                self._check_is_rule(before.get(key) or resolve(before.values(), key), decision.action)
        outcomes = self._reviewer.decide(decisions)
        captures = {key for key, record in before.items() if record["status"] == "pending"}
        reviewed = [outcome for outcome in outcomes if outcome.asked_id in captures]
        if len(outcomes) > _HANDFUL:
            return "\n".join(filter(None, [*self._in_brief(outcomes), self._closing(reviewed, brief=True)]))
        return "\n\n".join(filter(None, [*map(self._confirm, outcomes), self._closing(reviewed)]))

    def _check_is_rule(self, record: Record, action: str) -> None:
        if record["status"] == "pending" and not record["approved_at"] and not record["auto_stored"]:
            label = (self.shown.label_of(record["id"]) or record["id"]).lstrip("#")
            instead = "reject" if action == "forget" else "approve"
            raise InvalidInputError(
                f"Nothing was changed: {label} is not a rule yet. Did you mean `/reflect {instead} {label}`?"
            )

    def _all_for(self, verb: str) -> list[str]:
        """What "all" and "the rest" can mean after a verb. Only `renew` needs no list to go by."""
        records = self._store.read().records
        listed = [records[key] for key in self.shown.every_id() if key in records]
        if verb not in ("renew", "pin", "unpin", "forget", "restore"):
            return [record["id"] for record in listed if self._store.status(record) == "pending"]
        rules = [record for record in listed if record["status"] in LIVE and self.shown.is_rule(record["id"])]
        if verb == "restore":
            return [rule["id"] for rule in rules if is_missing(rule)]
        if verb == "renew":
            concerns = find_concerns(self._store, split_by_place(records.values(), self._reviewer.project)[0])
            rules += [concern.record for concern in concerns if concern.kind in ("lapsing", "lapsed")]
        return list(dict.fromkeys(rule["id"] for rule in rules))

    def _describe(self, description: str) -> str:
        near, far = split_by_place(described(self._live(), description), self._reviewer.project)
        if len(near) == 1:
            return near[0]["id"]
        if not near and not far:
            raise InvalidInputError(
                f"Nothing was changed: no live rule fits {description[:40]!r}. `/reflect list` shows them."
            )
        problem = "several rules fit" if near else "only rules of other projects fit"
        raise InvalidInputError(
            f"Nothing was changed: {problem}. Name one.\n{self.rules(Query(), description)}"
        )

    def _confirm(self, outcome: Outcome) -> str:
        text = report.confirmation(outcome, self._store.settings, self.shown.label_of(outcome.asked_id))
        return "\n".join(filter(None, [text, report.conflict_offer(outcome, "/reflect retire")]))

    def _in_brief(self, outcomes: Sequence[Outcome]) -> list[str]:
        labels = [self.shown.label_of(outcome.asked_id) or outcome.asked_id for outcome in outcomes]
        return report.in_brief(list(zip(labels, outcomes)), self._store.settings)

    def _closing(self, reviewed: Sequence[Outcome], *, brief: bool = False) -> str:
        """On a phone a review is many short replies, so only the one that empties the queue is summed up."""
        if not reviewed:
            return ""
        pending = sum(
            self._store.status(record) == "pending" for record in self._store.read().records.values()
        )
        if pending and (self._on_phone or brief):
            return f"{pending} still pending. The numbers hold until you send `/reflect` again."
        return (
            "Nothing is left to review. `/reflect undo` takes this back."
            if brief
            else report.summary(reviewed)
        )

    def _live(self) -> list[Record]:
        stored = self._store.read().newest_first()
        return [
            record for record in stored if self._store.status(record) in LIVE and not record["merged_into"]
        ]

    def _save(self) -> None:
        self._session.set(
            _NOTE, {"shown": asdict(self.shown), "query": asdict(self._query), "search": self._search}
        )
