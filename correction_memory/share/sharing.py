"""`share`: puts the user's rules into the team's file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from ..context import Context
from ..errors import InvalidInputError
from ..project import Project
from ..review.guarding import checked_guards
from ..store import records
from ..store.commit import replace_users_file
from ..store.layout import TEAM_FILE
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.scope import holds_in
from ..store.transaction import Transaction
from ..text.display import counted, quoted
from . import team_file
from .team_file import TeamFileError, TeamRule
from .trust import Trust, name_of, project_of


def share(context: Context, prefixes: Sequence[str]) -> tuple[dict[str, TeamRule], str]:
    """The rules as they were written, by name, and the lines for the user. It writes all or none."""
    project = project_of(context)
    shared = dict[str, TeamRule]()
    path = os.path.join(project.checkout, TEAM_FILE)
    with context.store.transaction() as transaction:
        old = text = team_file.read_text(project.checkout)
        rules = team_file.parse(text)
        for record in map(transaction.resolve, prefixes):
            rule = _impersonal(context, project, record)
            name = _name(transaction, record, rule, rules)
            rule.check = name not in rules or rules[name].check
            if name not in rules or rules[name].content() != rule.content():
                text = team_file.with_rule(text, name, rule)
            shared[name] = rules[name] = rule
        if len(text.encode()) > team_file.MAX_BYTES:
            raise TeamFileError(f"it would be larger than {team_file.MAX_BYTES // 1000} kB; shorten it")
        trust = Trust(transaction, project)
        trust.decide(shared)
        trust.follow(rules)
        if text != old:
            replace_users_file(context.store.layout, path, text.encode())
    context.note_write()
    lines = [
        f"Shared {quoted(rule.rule)} as {name}"
        + (f", with {counted(len(rule.guards), 'guard')}." if rule.guards else ".")
        for name, rule in shared.items()
    ]
    step = f"Commit {path}; colleagues are asked to trust it once they pull."
    return shared, "\n".join([*lines, step if text != old else f"{path} had that already."])


def _impersonal(context: Context, project: Project, record: Record) -> TeamRule:
    """Only what the rule demands, with no secret and no path of this machine."""
    if context.store.status(record) not in LIVE:
        raise InvalidInputError(f"Only a live rule can be shared; approve {record['id']} first.")
    if not holds_in(records.changed(record, checkouts=[]), project):
        raise InvalidInputError(f"{record['id']} belongs to another project; share it from there.")
    stand_ins = {project.checkout: ".", project.path: ".", context.home: "~"}

    def portable(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(portable, value))
        for folder, short in stand_ins.items() if isinstance(value, str) else ():
            value = re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w-]|\.\w)", short, value)
        return value

    guards = checked_guards(record, record["guards"]) if record["guards"] else []
    given = {
        "rule": record["correction"],
        "agent": record["agent"],
        "paths": record["paths"],
        "guards": guards,
    }
    return TeamRule.model_validate(portable(records.without_secrets(given)))


def _name(transaction: Transaction, record: Record, rule: TeamRule, rules: dict[str, TeamRule]) -> str:
    """A rule that was shared before keeps its name, in any later wording."""
    wordings: list[str] = []
    earlier: Record | None = record
    while earlier and earlier["id"] not in wordings:
        wordings.append(earlier["id"])
        earlier = transaction.get(earlier["replaces"] or "")
    copies = [r for r in transaction.all() if r["team"] and r["merged_into"] in wordings]
    same = [name for name, other in rules.items() if (other.rule, other.agent) == (rule.rule, rule.agent)]
    for name in [*map(name_of, [record, *copies]), *same]:
        if name in rules:
            return name
    name = team_file.name_for(rule.rule)
    while name in rules:
        name = team_file.name_for(f"{rule.rule} {name}")
    return name
