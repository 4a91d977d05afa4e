"""What the user's names mean: a rule's number, an item of the last list, an id, or a few words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..context import Context
from ..errors import InvalidInputError, NotFoundError
from ..guard.drafting import Draft
from ..match.similarity import described
from ..store.lifecycle import LIVE
from ..store.numbers import has_number, rule_numbers
from ..store.records import Record
from ..store.sessions import Note
from ..store.snapshot import resolve
from ..text.display import counted, quoted
from .applying import is_missing
from .decide import Decision, Outcome, Reviewer
from .grammar import Name
from .guarding import with_copies
from .queue import Review, find_concerns, live_rules, public, split_by_place

_FOR_CAPTURES = ("approve", "reject", "skip", "repeat")
_MOST_NAMED = 8
_SHORTEST_ID = 4


class LastList(NamedTuple):
    """What the user last saw, so that "2" and "the rest" mean the same after more captures have arrived."""

    items: Mapping[str, str] = {}  # Ids by number.
    groups: Mapping[str, list[str]] = {}
    options: Mapping[str, Any] = {}  # The review's, for `more`.
    rules: Sequence[str] = ()
    rules_shown: int = 0
    is_of_rules: bool = False
    is_filtered: bool = False

    def capture_ids(self) -> list[str]:
        return [*self.items.values(), *(key for group in self.groups.values() for key in group)]


_LAST_LIST = Note("last-list", LastList)


class Conversation(Reviewer):
    """A reviewer in a chat or a terminal, who names records as they were last shown."""

    def __init__(self, context: Context, *, is_private: bool, in_terminal: bool = False) -> None:
        super().__init__(context, is_private=is_private)
        self.in_terminal = in_terminal
        self.is_on_phone = is_private and not in_terminal
        self.wants_json = False
        self.last_list = _LAST_LIST.get(context.session) or LastList()
        self.drafts: dict[str, Draft] = {}  # By wording.
        self.reload()

    def reload(self) -> None:
        self.snapshot = self.store.read()
        self.numbers = rule_numbers(self.store, self.snapshot.records)
        self._copies: dict[str, list[Record]] = {}
        for record in self.snapshot.records.values():
            if record["merged_into"] and record["status"] in LIVE:
                self._copies.setdefault(record["merged_into"], []).append(record)

    def decide(self, decisions: Sequence[Decision]) -> list[Outcome]:
        outcomes = super().decide(decisions)
        self.reload()
        return outcomes

    def note_review(self, review: Review, options: dict[str, Any]) -> None:
        shown = LastList(
            items={str(item.number): item.record["id"] for item in review.items},
            groups={str(number): [record["id"] for record in group] for number, group in review.groups_shown},
            options=options,
            rules=[concern.record["id"] for concern in review.concerns],
            rules_shown=len(review.concerns),
        )
        self._save(shown)

    def note_rules(self, ids: Sequence[str], shown: int, *, is_filtered: bool) -> None:
        """The review's numbers stay as they were."""
        last = self.last_list
        self._save(last._replace(rules=ids, rules_shown=shown, is_of_rules=True, is_filtered=is_filtered))

    def _save(self, shown: LastList) -> None:
        self.last_list = shown
        _LAST_LIST.set(self.context.session, shown)

    def live_rules(self) -> list[Record]:
        """Returns every project's rules, newest first, each once and with all its guards."""
        return list(map(self.whole, live_rules(self.store, self.snapshot.newest_first())))

    def here(self, found: Iterable[Record]) -> list[Record]:
        """Returns those that hold in this project, and that may be shown."""
        return split_by_place(self.shown(found), self.context.project)[0]

    def as_json(self, found: Sequence[Record]) -> list[Record]:
        return public(self.store, found, self)

    def whole(self, record: Record) -> Record:
        copies = self._copies.get(record["id"])
        return with_copies(record, copies) if copies else record

    def is_shared(self, rule: Record) -> bool:
        return any(record["team"] for record in (rule, *self._copies.get(rule["id"], ())))

    def latest_wording(self, record_id: str) -> str:
        """Returns the id of the record that this one was last reworded into, or else its own."""
        ids = [record_id]
        while (record := self.snapshot.records.get(ids[-1])) and record["rejection_reason"] == "modified":
            if not record["replaced_by"] or record["replaced_by"] in ids:
                break
            ids.append(record["replaced_by"])
        return ids[-1]

    def label(self, record_id: str) -> str:
        """Returns a rule's number, such as R3, or else the id."""
        return f"R{self.numbers[record_id]}" if record_id in self.numbers else record_id

    def title(self, record: Record, limit: int = 60) -> str:
        return f"{self.label(record['id'])} {quoted(record['correction'], limit)}"

    def last_seen_as(self, record_id: str) -> str:
        """Returns a rule's number, a capture's number in the last list, or else the id."""
        items = (f"#{number}" for number, key in self.last_list.items.items() if key == record_id)
        return self.label(record_id) if record_id in self.numbers else next(items, record_id)

    def item_number(self, record_id: str) -> int:
        """Adds a capture to the last list if it is not there, so that it can be decided like the others."""
        numbers = {key: int(number) for number, key in self.last_list.items.items()}
        number = numbers.get(record_id) or max(numbers.values(), default=0) + 1
        items = {**self.last_list.items, str(number): record_id}
        self._save(self.last_list._replace(items=items, is_of_rules=False))
        return number

    def is_id(self, word: str, *, is_alone: bool = False) -> bool:
        """A short word is likelier to be English or a number than an id's start, unless it `is_alone`."""
        word = word.lower()
        if len(word) < (1 if is_alone and not word.isdigit() else _SHORTEST_ID):
            return False
        ids = self.snapshot.records
        return word in ids or any(key.lower().startswith(word) for key in ids)

    def find(self, names: Sequence[Name], verb: str) -> list[Record]:
        """Raises CorrectionMemoryError unless each name fits."""
        if not names:
            raise InvalidInputError(
                f"Say which rule, as in `/reflect {verb} R2` or `/reflect {verb} the emoji rule`."
            )
        ids = dict.fromkeys(key for name in names for key in self.ids_of(name, verb))
        return [self.whole(self.snapshot.records[key]) for key in ids]

    def ids_of(self, name: Name, verb: str) -> list[str]:
        if name.kind == "all":
            return self._all(verb)
        if name.kind == "words":
            return [self._described(name.text)]
        stored = self.snapshot.records
        if name.kind == "id":
            ids = [name.text if name.text in stored else resolve(stored.values(), name.text)["id"]]
        elif name.kind == "group":
            groups = (self._listed(self.last_list.groups, "group", number) for number in name.numbers)
            ids = [key for group in groups for key in group]
        elif name.kind == "item" and self._means_item(name, verb):
            ids = [self._listed(self.last_list.items, "item", number) for number in name.numbers]
        else:
            ids = self._numbered(name.numbers)
        for key in ids:
            if key not in stored:
                raise NotFoundError("Nothing was changed: a listed item is gone. `/reflect` lists again.")
            if not self.can_show(stored[key]):
                raise InvalidInputError(
                    f"Nothing was changed: {self.label(key)} belongs to another project. "
                    "Name it there, or in a terminal."
                )
        return ids

    def _means_item(self, name: Name, verb: str) -> bool:
        """A bare number is an item of the review, unless the user has since listed rules."""
        last = self.last_list
        if verb in ("reject", "skip") and last.is_of_rules:
            raise InvalidInputError(
                f"Nothing was changed: the last list was of live rules. `/reflect forget R{name.numbers[0]}` "
                "drops one, and `/reflect` lists the captures again."
            )
        return verb in _FOR_CAPTURES or (bool(last.items) and not last.is_of_rules)

    def _listed(self, labels: Mapping[str, Any], noun: str, number: int) -> Any:
        if str(number) not in labels:
            raise NotFoundError(
                f"Nothing was changed: the last list had no {noun} {number}. `/reflect` makes a new one."
            )
        return labels[str(number)]

    def _numbered(self, numbers: range) -> list[str]:
        """A range passes over the rules that have gone, and those of other projects."""
        holders = [self.snapshot.records[key] for key, number in self.numbers.items() if number in numbers]
        if len(numbers) > 1:
            found = sorted(self.here(filter(has_number, holders)), key=lambda rule: self.numbers[rule["id"]])
        else:
            found = sorted(holders, key=lambda record: (has_number(record), record["ts"]))[-1:]
        if not found:
            raise NotFoundError(
                f"Nothing was changed: there is no rule R{numbers[0]}. `/reflect list` shows them."
            )
        return [(record["team"] and record["merged_into"]) or record["id"] for record in found]

    def _all(self, verb: str) -> list[str]:
        """Captures, and rules to forget, must have been listed. Other verbs reach all rules here."""
        stored = self.snapshot.records
        if verb in (*_FOR_CAPTURES, "apply"):
            listed = (stored[key] for key in self.last_list.capture_ids() if key in stored)
            return [record["id"] for record in listed if self.store.status(record) == "pending"]
        last = self.last_list
        shown = (stored[key] for key in last.rules[: last.rules_shown] if key in stored)
        rules = self.here(filter(has_number, shown))
        if verb == "restore":
            return [rule["id"] for rule in rules if is_missing(rule)]
        here = self.here(stored.values())
        if verb == "renew":
            concerns = find_concerns(self.store, here)
            rules += [concern.record for concern in concerns if concern.kind in ("lapsing", "lapsed")]
        elif verb not in ("forget", "dismiss") and not last.is_filtered:
            rules = [rule for rule in here if has_number(rule) and self.store.status(rule) in LIVE]
            rules.sort(key=lambda rule: self.numbers[rule["id"]])
        return list(dict.fromkeys(rule["id"] for rule in rules))

    def _described(self, words: str) -> str:
        found = described(self.live_rules(), words)
        shown = self.here(found)
        if len(shown) == 1:
            return shown[0]["id"]
        if shown:
            lines = map(self.title, shown[:_MOST_NAMED])
            raise InvalidInputError("\n".join(["Nothing was changed: several rules fit. Name one.", *lines]))
        others = f", though {counted(len(found), 'rule')} of other projects would" if found else ""
        raise NotFoundError(
            f"Nothing was changed: no live rule fits {words[:40]!r} here{others}. `/reflect list` shows them."
        )
