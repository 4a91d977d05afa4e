"""`/reflect` in a chat: its arguments, and decisions by the numbers that the user last saw."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from ..errors import InvalidInputError
from ..model.lifecycle import LIVE
from ..store.sessions import Session
from ..store.snapshot import resolve
from ..text.display import MAX_TEXT
from .decide import Outcome, Reviewer
from .decision import Decision
from .queue import Query, Review, build_review, describe_items
from .sentence import Shown, parse_sentence
from .undo import undo
from .views import markdown, phone, report

_NOTE = "shown"
_FLAG = re.compile(
    r"""\s*(?:--|—|–)(?:(?P<switch>all|dedupe)|(?P<name>agent|target|page)(?:=|\s+)"""
    r"""(?P<value>"[^"]*"|'[^']*'|[^\s-]\S*))(?!\S)"""
)


class Conversation:
    """`render` lays a review out, and `page_size` overrides the usual one."""

    def __init__(
        self,
        reviewer: Reviewer,
        session: Session,
        render: Callable[[Review], str] = markdown.dashboard,
        page_size: int | None = None,
    ) -> None:
        self._reviewer = reviewer
        self._session = session
        self._render = render
        self._page_size = page_size
        note = session.get(_NOTE) or {}
        self.shown = Shown(**note.get("shown", {}))
        self._query = Query(**note.get("query", {"page_size": page_size}))

    def answer(self, arguments: str) -> str:
        """Raises CorrectionMemoryError, having changed nothing, for what it cannot follow."""
        arguments = arguments.strip()
        word, _, rest = arguments.partition(" ")
        if is_listing(arguments):
            return self.list(parse_flags(arguments, self._page_size))
        if arguments.lower() in ("more", "next"):
            return self.list(self._next_page())
        if arguments.lower() == "undo":
            return undo(self._reviewer.store).describe()
        if word.lower() == "show":
            return self.show(rest.strip())
        store = self._reviewer.store
        undecided = {key for key, record in store.read().records.items() if store.status(record) == "pending"}
        return self.decide(parse_sentence(arguments, self.shown, undecided))

    def list(self, query: Query) -> str:
        review = build_review(self._reviewer, query)
        labels = {str(item.number): item.record["id"] for item in review.items}
        labels |= {f"r{number}": concern.record["id"] for number, concern in enumerate(review.concerns, 1)}
        groups = {str(number): [record["id"] for record in group] for number, group in review.groups_shown}
        self.shown, self._query = Shown(labels, groups), query
        self._session.set(_NOTE, {"shown": asdict(self.shown), "query": asdict(query)})
        return self._render(review)

    def show(self, label: str) -> str:
        """One item, or each member of a group, in full."""
        store = self._reviewer.store
        everything = store.read().records
        group = re.fullmatch(r"(?:group\s*|g)(\d+)", label, re.IGNORECASE)
        if not label or (group and group[1] not in self.shown.groups):
            raise InvalidInputError('Say what to show, as in "show 2" or "show group 1".')
        ids = self.shown.groups[group[1]] if group else [self.shown.id_of(label)]
        live = {key: record for key, record in everything.items() if store.status(record) in LIVE}
        items = describe_items(self._reviewer, [resolve(everything.values(), key) for key in ids], live)
        for item in items:
            item.number = self._number_for(item.record["id"])
        self._session.set(_NOTE, {"shown": asdict(self.shown), "query": asdict(self._query)})
        return "\n\n".join(markdown.item_block(item, MAX_TEXT) for item in items) + "\n"

    def decide(self, decisions: Sequence[Decision]) -> str:
        if not decisions:
            return "Nothing on the last list is still waiting.\n"
        for decision in decisions:
            decision.ids = [key for label in decision.ids for key in self._ids_for(label)]
        outcomes = self._reviewer.decide(decisions)
        return "\n\n".join(filter(None, [*map(self._confirm, outcomes), self.closing(outcomes)]))

    def closing(self, outcomes: Sequence[Outcome]) -> str:
        return report.summary(outcomes)

    def _confirm(self, outcome: Outcome) -> str:
        text = report.confirmation(
            outcome, self._reviewer.store.settings, self.shown.label_of(outcome.asked_id)
        )
        return "\n".join(filter(None, [text, report.conflict_offer(outcome, "/reflect retire")]))

    def _ids_for(self, label: str) -> Sequence[str]:
        in_group = self.shown.groups.get(label[1:]) if label[:1] in "gG" else None
        return in_group or [self.shown.id_of(label)]

    def _number_for(self, record_id: str) -> int:
        """Gives a number to a record that had none, so that it can be decided like the others."""
        numbers = {key: int(label) for label, key in self.shown.ids.items() if label.isdigit()}
        number = numbers.get(record_id) or max(numbers.values(), default=0) + 1
        self.shown.ids[str(number)] = record_id
        return number

    def _next_page(self) -> Query:
        """Decided items have left the queue and later ones moved up, so this page may hold unseen ones."""
        seen = {*self.shown.ids.values(), *(key for group in self.shown.groups.values() for key in group)}
        review = build_review(self._reviewer, self._query)
        on_page = [item.record for item in review.items] + [group[0] for _, group in review.groups_shown]
        if any(record["id"] not in seen for record in on_page):
            return self._query
        return replace(self._query, page=self._query.page + 1)


class PhoneConversation(Conversation):
    def __init__(self, reviewer: Reviewer, session: Session) -> None:
        super().__init__(reviewer, session, phone.page, phone.PAGE_SIZE)
        self._had_pending = bool(self._pending())

    def closing(self, outcomes: Sequence[Outcome]) -> str:
        """Here a review is many short replies, so only the one that empties the queue gets the summary."""
        if pending := self._pending():
            return f"{pending} still pending. The numbers hold until you send `/reflect` again."
        return super().closing(outcomes) if self._had_pending else ""

    def _pending(self) -> int:
        store = self._reviewer.store
        return sum(store.status(record) == "pending" for record in store.read().records.values())


def is_listing(arguments: str) -> bool:
    return not arguments or arguments.startswith(("-", "—", "–"))


def parse_flags(arguments: str, page_size: int | None = None) -> Query:
    """Phones turn `--` into a dash, so that counts too."""
    query, position = Query(page_size=page_size), 0
    while arguments[position:].strip():
        flag = _FLAG.match(arguments, position)
        if not flag or (flag["name"] == "page" and not flag["value"].isdecimal()):
            raise InvalidInputError(
                f"I did not follow {arguments[position:].strip()[:40]!r}. "
                "The flags are --agent NAME, --target TYPE, --all, --dedupe, --page N and --scan-history."
            )
        if flag["switch"]:
            query = (
                replace(query, everything=True) if flag["switch"] == "all" else replace(query, dedupe=True)
            )
        elif flag["name"] == "page":
            query = replace(query, page=int(flag["value"]))
        else:
            value = flag["value"].strip("\"'")
            query = replace(query, agent=value) if flag["name"] == "agent" else replace(query, target=value)
        position = flag.end()
    return query
