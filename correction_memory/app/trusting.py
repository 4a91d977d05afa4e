"""`trust`: shows the team's rules to the user, and carries out what they decide."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import InvalidInputError, NotFoundError
from ..model.record import Record
from ..review.views.effect import guard_label
from ..review.wording import where, who
from ..system.project import Project
from ..text.display import counted, one_line
from ..transfer.team import FILE_NAME
from ..transfer.team.reading import TeamRule, read_rules
from ..transfer.team.trust import State, Trust
from .context import Context


@dataclass
class Item:
    """Its text is not trusted: it is for the user's eyes, and for no model."""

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
            lines += [f"Guard: {guard_label(guard)}" for guard in self.record["guards"]]
        else:
            lines.append(f"It cannot be trusted until {FILE_NAME} is mended. {self.problem}")
        if self.state == "changed" and self.holding:
            lines.append(f"Until then: {self.holding['correction']}")
            lines += [f"Guard until then: {guard_label(guard)}" for guard in self.holding["guards"]]
        return "\n- ".join(map(one_line, lines))


def project_of(context: Context) -> Project:
    if not context.project:
        raise InvalidInputError("This folder is no project; do this inside the team's repository.")
    return context.project


def survey(context: Context) -> list[Item]:
    """Every rule in the file. Raises TeamFileError."""
    project, items = project_of(context), []
    rules = read_rules(project.checkout)
    with context.store.transaction() as transaction:
        trust = Trust(transaction, project)
        for name, rule in rules.items():
            items.append(item := Item(name, rule, trust.state(name, rule), None, trust.holding(name, rule)))
            try:
                item.record = trust.as_record(name, rule)
            except InvalidInputError as error:
                item.problem = str(error)
    return items


def chosen(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """Those named, by a name, its start or a record's id; with no names, those that wait."""
    if not names:
        return [item for item in items if item.state in ("new", "changed")]
    found = {}
    for name in names:
        fitting = [item for item in items if name in (item.name, item.holding and item.holding["id"])]
        fitting = fitting or [item for item in items if item.name.lower().startswith(name.lower())]
        if len(fitting) != 1:
            raise NotFoundError(
                f"{name[:64]!r} fits {len(fitting)} rules in {FILE_NAME}; `trust --all` names them."
            )
        found[fitting[0].name] = fitting[0]
    return list(found.values())


def decide(context: Context, items: Sequence[Item], *, mute: bool = False) -> str:
    """Takes the rules as they were shown, whatever the file says by now. The answer quotes none."""
    project = project_of(context)
    rules: Mapping[str, TeamRule] = {item.name: item.rule for item in items if item.record}
    with context.store.transaction("mute" if mute else "trust") as transaction:
        trust = Trust(transaction, project)
        trust.decide(rules, mute=mute)
        trust.follow(read_rules(project.checkout))
    context.note_write()
    count = counted(len(rules), "rule")
    if mute:
        return f"Muted {count}, for you alone. `trust NAME` turns one on again."
    own = [item.holding["merged_into"] for item in items if item.state == "changed" and item.holding]
    earlier = "".join(
        f" Your own rule {key} keeps its earlier wording until you forget it." for key in own if key
    )
    return f"Trusted {count}: live for you in this repository, while in {FILE_NAME}.{earlier}"


def overview(items: Sequence[Item]) -> str:
    if not items:
        return f"This repository shares no rules. `share ID` puts one of yours in {FILE_NAME}."
    muted = sum(item.state == "muted" for item in items)
    return f"Nothing is waiting in {FILE_NAME}: {len(items) - muted} trusted, {muted} muted."
