"""Which of the team's rules hold for this user.

Each version of a rule that the user has decided on is an ordinary record. It is live while the default
branch's file or some checkout's has it. While none does, it rests as `rejected`, and is still trusted.
Rejected for any other reason, it is muted. No notice quotes a rule that the user has not trusted.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..context import Context
from ..errors import InvalidInputError, NotFoundError
from ..project import Project
from ..review.applying import remove_line
from ..review.guarding import checked_guards, describe_guards
from ..review.intake import checked_paths, this_project
from ..review.wording import where, who
from ..store import records
from ..store.layout import TEAM_FILE, Layout
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.scope import covers, scope_of
from ..store.transaction import Transaction
from ..text import files
from ..text.display import counted, one_line, quoted
from ..text.terms import digest, text_key
from ..text.times import to_iso
from .team_file import TeamFileError, TeamRule, default_branch_rules, read_rules

State = Literal["new", "changed", "trusted", "muted"]

_RESTING = f"not in {TEAM_FILE}"
_MUTED = "muted"
_LOCK_WAIT_SECONDS = 2
_MOST_QUOTED = 3
_TOLD_BYTES = 256 << 10


def name_of(record: Record) -> str:
    return (record["team"] or "").partition("@")[0]


class Trust:
    """The user's decisions for one repository, within a transaction."""

    def __init__(self, transaction: Transaction, project: Project) -> None:
        self._transaction = transaction
        self._project = project
        self._by_content: dict[str, Record] = {}
        self._by_name: dict[str, Record] = {}
        self._read()

    def state(self, name: str, rule: TeamRule) -> State:
        if decided := self._by_content.get(rule.content()):
            return "trusted" if _is_trusted(decided) else "muted"
        return "changed" if self.holding(name, rule) else "new"

    def holding(self, name: str, rule: TeamRule) -> Record | None:
        """Returns the record of this version or, until that is trusted, of an earlier one."""
        record = self._by_content.get(rule.content()) or self._by_name.get(name)
        return record if record and _is_trusted(record) else None

    def as_record(self, name: str, rule: TeamRule) -> Record:
        """Returns the rule as it would hold. Raises InvalidInputError for a bad path or guard."""
        now = self._transaction.now
        content = rule.content()
        known = self._by_content.get(content)
        record = records.new_record(
            rule.rule,
            now,
            id=known["id"] if known else records.new_id(),
            agent=rule.agent or None,
            target=records.default_target(rule.agent),
            paths=checked_paths(rule.paths, self._project),
            source="team",
            team=f"{name}@{content}",
            approved_at=to_iso(now),
            **scope_of(self._project),
        )
        return records.changed(record, guards=checked_guards(record, rule.guards) if rule.guards else [])

    def decide(self, rules: Mapping[str, TeamRule], *, mute: bool = False) -> None:
        """Records the decisions. `follow` then makes the trusted rules live."""
        for name, rule in rules.items():
            record = self.as_record(name, rule)
            if known := self._transaction.get(record["id"]):
                if _is_trusted(known) and not mute:
                    continue
                remove_line(self._transaction, known)
            reason = _MUTED if mute else _RESTING
            record = self._transaction.put(
                records.changed(record, status="rejected", rejection_reason=reason)
            )
            self._by_content[rule.content()] = self._by_name[name] = record

    def follow(self, rules: Mapping[str, TeamRule]) -> list[str]:
        """Makes this checkout's rules those of its file and of the default branch's.

        Returns the ids of the ones that are in neither any more.
        """
        standing = default_branch_rules(self._project) if self._by_content else {}
        rules = self.with_standing(rules, standing or {})
        held = {name: self.holding(name, rule) for name, rule in rules.items()}
        if standing is None:  # Nothing is withdrawn on the word of a file that cannot be read.
            held = {**{name_of(r): r for r in self._records() if self.holds_here(r)}, **held}
        names = {record["id"]: name for name, record in held.items() if record}
        withdrawn = []
        for record in filter(_is_trusted, self._records()):
            name = names.get(record["id"])
            if not name and self.holds_here(record) and name_of(record) not in rules:
                withdrawn.append(record["id"])
            self._place(record, name)
        self._read()
        return withdrawn

    def with_standing(
        self, rules: Mapping[str, TeamRule], standing: Mapping[str, TeamRule]
    ) -> dict[str, TeamRule]:
        """Adds the default branch's rules that the user has decided on to those of the checkout.

        Where the two differ, the version that was decided on last counts.
        """
        found = dict(rules)
        contents = {rule.content() for rule in rules.values()}
        for name, rule in standing.items():
            if rule.content() not in contents and self.state(name, rule) != "new":
                if name not in rules or self._decided_at(rule) > self._decided_at(rules[name]):
                    found[name] = rule
        return found

    def _decided_at(self, rule: TeamRule) -> str:
        record = self._by_content.get(rule.content())
        return record["ts"] if record else ""

    def inherit_rules(self) -> None:
        """Gives a checkout that has no rules yet, and whose file cannot be read, the others' rules."""
        live = [record for record in self._by_name.values() if record["status"] in LIVE]
        if not any(map(self.holds_here, self._records())):
            for record in live:
                self._place(record, name_of(record))

    def _place(self, record: Record, name: str | None) -> None:
        """Makes it hold in this checkout under `name`, or (None) no longer."""
        here = self._project.checkout
        is_live = record["status"] in LIVE
        others = [path for path in record["checkouts"] if is_live and path != here and os.path.isdir(path)]
        if name:
            team = f"{name}@{_content_of(record)}"
            record = records.changed(record, team=team, checkouts=sorted([*others, here]))
            if not is_live:
                record = records.changed(record, status="approved", rejection_reason=None)
                record = with_own_twin(self._transaction, record)
        elif others:
            record = records.changed(record, checkouts=others)
        else:
            remove_line(self._transaction, record)
            resting = {"status": "rejected", "rejection_reason": _RESTING, "applied_to": None}
            record = records.changed(record, **resting, checkouts=[])
        self._transaction.put(record)

    def holds_here(self, record: Record) -> bool:
        return record["status"] in LIVE and self._project.checkout in record["checkouts"]

    def _records(self) -> list[Record]:
        matches = self._project.matches
        return [r for r in self._transaction.all() if r["team"] and matches(r["project"], r["repository"])]

    def _read(self) -> None:
        """Indexes the decisions, of which the later wins. A user's rewording stands for its version."""
        found = sorted(self._records(), key=lambda record: record["ts"])
        self._by_content = {_content_of(record): record for record in sorted(found, key=_is_trusted)}
        self._by_name = {name_of(record): record for record in sorted(found, key=self.holds_here)}


def with_own_twin(transaction: Transaction, record: Record) -> Record:
    """Merges a team's rule into the user's own in the same words, which is delivered in its place."""
    twins = transaction.same_text(text_key(record["correction"]))
    own = (twin for twin in twins if twin["status"] in LIVE and not twin["team"] and not twin["merged_into"])
    lead = next((twin["id"] for twin in own if covers(twin, record)), None)
    return records.changed(record, **records.merged_with(lead, record["correction"]))


def _content_of(record: Record) -> str:
    return (record["team"] or "").partition("@")[2]


def _is_trusted(record: Record) -> bool:
    return record["status"] in LIVE or record["rejection_reason"] == _RESTING


@dataclass
class Item:
    """A rule in the team's file. Its text is not trusted: it is for the user's eyes, and for no model."""

    name: str
    rule: TeamRule
    state: State
    record: Record | None  # As it would hold; None if it has a `problem`.
    holding: Record | None
    problem: str = ""

    def describe(self) -> str:
        lines = [f"{self.name} ({self.state}): {self.rule.rule}"]
        if self.record:
            lines.append(f"For {who(self.record)}, {where(self.record)}")
            lines += [f"Guard: {describe_guards([guard])}" for guard in self.record["guards"]]
        else:
            lines.append(f"It cannot be trusted until {TEAM_FILE} is mended. {self.problem}")
        if self.state == "changed" and self.holding:
            lines.append(f"Until then: {self.holding['correction']}")
            lines += [f"Guard until then: {describe_guards([guard])}" for guard in self.holding["guards"]]
        return "\n- ".join(map(one_line, lines))


def survey(context: Context) -> list[Item]:
    """Returns every rule in the file. Raises TeamFileError."""
    project = this_project(context)
    items = []
    rules = read_rules(project.checkout)
    with context.store.transaction() as transaction:
        trust = Trust(transaction, project)
        standing = trust.with_standing({}, default_branch_rules(project) or {})
        for name, rule in (standing | rules).items():
            item = Item(name, rule, trust.state(name, rule), None, trust.holding(name, rule))
            items.append(item)
            try:
                item.record = trust.as_record(name, rule)
            except InvalidInputError as error:
                item.problem = str(error)
    return items


def chosen(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """Picks items by a name, its start or a record's id. With no names, it picks those that wait."""
    if not names:
        return [item for item in items if item.state in ("new", "changed")]
    found = {}
    for name in names:
        fitting = [item for item in items if name in (item.name, item.holding and item.holding["id"])]
        fitting = fitting or [item for item in items if item.name.lower().startswith(name.lower())]
        if len(fitting) != 1:
            raise NotFoundError(
                f"{name[:64]!r} fits {len(fitting)} rules in {TEAM_FILE}; `/reflect trust --all` names them."
            )
        found[fitting[0].name] = fitting[0]
    return list(found.values())


def decide(context: Context, items: Sequence[Item], *, mute: bool = False) -> str:
    """Trusts or mutes the items, and returns a sentence that says so."""
    project = this_project(context)
    rules: Mapping[str, TeamRule] = {item.name: item.rule for item in items if item.record}
    with context.store.transaction("mute" if mute else "trust") as transaction:
        trust = Trust(transaction, project)
        trust.decide(rules, mute=mute)
        trust.follow(read_rules(project.checkout))
    count = counted(len(rules), "rule")
    if mute:
        return f"Muted {count}, for you alone. `/reflect trust NAME` turns one on again."
    own = [item.holding["merged_into"] for item in items if item.state == "changed" and item.holding]
    earlier = "".join(
        f" Your own rule {key} keeps its earlier wording until you forget it." for key in own if key
    )
    return f"Trusted {count}: live for you in this repository, while in {TEAM_FILE}.{earlier}"


def overview(items: Sequence[Item]) -> str:
    if not items:
        return f"This repository shares no rules. `/reflect share RULE` puts one of yours in {TEAM_FILE}."
    muted = sum(item.state == "muted" for item in items)
    return f"Nothing is waiting in {TEAM_FILE}: {len(items) - muted} trusted, {muted} muted."


def follow_file(
    context: Context, project: Project, withdrawn: list[str], *, can_tell: bool
) -> tuple[list[str], list[str]]:
    """Follows the checkout's file. Returns the `withdrawn` ids with any new ones, and lines for the user."""
    with context.store.transaction(wait=_LOCK_WAIT_SECONDS) as transaction:
        trust = Trust(transaction, project)
        problem = ""
        waiting = []
        try:
            rules = read_rules(project.checkout)
        except TeamFileError as error:
            trust.inherit_rules()
            problem = f"{error} The rules that you have trusted keep holding."
        else:
            withdrawn = list(dict.fromkeys([*withdrawn, *trust.follow(rules)]))
            waiting = [rule for name, rule in rules.items() if trust.state(name, rule) in ("new", "changed")]
        if not can_tell:
            return withdrawn, []
        gone = [rule for rule in map(transaction.get, withdrawn) if rule and not trust.holds_here(rule)]
        lines = [problem, _withdrawal(gone), _invitation(context.store.layout, project, waiting)]
    return withdrawn, list(filter(None, lines))


def _invitation(layout: Layout, project: Project, waiting: list[TeamRule]) -> str:
    """Announces each version of a rule once, whichever branch or worktree has it."""
    path = os.path.join(layout.state, "team", "told")
    marks = {digest(project.path, rule.content()).encode() for rule in waiting}
    if not (untold := marks.difference(files.read(path).split())):
        return ""
    layout.prepare(os.path.dirname(path))
    files.append_bounded(path, b"".join(mark + b"\n" for mark in untold), _TOLD_BYTES)
    count = counted(len(waiting), "rule")
    return f"This repository has {count} waiting in {TEAM_FILE}. `/reflect trust` shows each."


def _withdrawal(rules: list[Record]) -> str:
    if not rules:
        return ""
    named = ", ".join(quoted(rule["correction"], 60) for rule in rules[:_MOST_QUOTED])
    more = f" and {len(rules) - _MOST_QUOTED} more" if len(rules) > _MOST_QUOTED else ""
    own = ", ".join(filter(None, (rule["merged_into"] for rule in rules[:_MOST_QUOTED])))
    still = f" Your own rule in those words ({own}) still holds." if own else ""
    return f"Withdrew {named}{more}, no longer in {TEAM_FILE}.{still}"
