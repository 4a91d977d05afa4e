"""Puts the user's rules into the team's file, and takes them out again."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ..context import Context
from ..errors import InvalidInputError
from ..project import Project, git
from ..review.guarding import checked_guards
from ..review.intake import this_project
from ..store import records
from ..store.commit import replace_users_file
from ..store.jsonl import map_texts
from ..store.layout import TEAM_FILE
from ..store.lifecycle import LIVE
from ..store.numbers import earlier_wordings
from ..store.records import Record
from ..store.scope import holds_in
from ..store.transaction import Transaction
from ..text import files
from . import team_file
from .team_file import TeamFileError, TeamRule
from .trust import Trust, name_of


def share(context: Context, shared: Sequence[Record]) -> tuple[dict[str, TeamRule], bool]:
    """Writes all the rules or none. Returns them by name, and whether the file changed."""
    project = this_project(context)
    written: dict[str, TeamRule] = {}
    with context.store.transaction("share") as transaction:
        old = text = team_file.read_text(project.checkout)
        rules = team_file.parse(text)
        for record in shared:
            _check_can_be_shared(context, project, record)
            rule = _as_team_rule(context, project, record)
            name = _name_in_file(transaction, record, rules) or _new_name(rule, rules)
            rule.check = name not in rules or rules[name].check
            if name not in rules or rules[name].content() != rule.content():
                text = team_file.with_rule(text, name, rule)
            written[name] = rules[name] = rule
        trust = Trust(transaction, project)
        trust.decide(written)
        trust.follow(rules)
        _save(context, project, old, text)
    return written, text != old


def unshare(context: Context, shared: Sequence[Record]) -> list[str]:
    """Returns the names that left the file. The team's version stops holding at once, and one's own stays."""
    project = this_project(context)
    with context.store.transaction("unshare") as transaction:
        old = text = team_file.read_text(project.checkout)
        rules = team_file.parse(text)
        names = list(
            dict.fromkeys(filter(None, (_name_in_file(transaction, each, rules) for each in shared)))
        )
        if not names:
            raise InvalidInputError(f"Nothing was changed: that is not in {TEAM_FILE}.")
        for name in names:
            text = team_file.without_rule(text, name)
        trust = Trust(transaction, project)
        trust.decide(
            {name: rules[name] for name in names if trust.state(name, rules[name]) == "trusted"}, mute=True
        )
        trust.follow(team_file.parse(text))
        _save(context, project, old, text)
    return names


def restore_file(context: Context, restored: Sequence[Record], removed: Sequence[Record]) -> bool:
    """Makes the file follow the team's records, after `undo` has taken back a `share` or an `unshare`.

    Returns False if a rule's earlier version is no longer known.
    """
    project = this_project(context)
    back = {name_of(record): record for record in restored if record["team"] and record["status"] in LIVE}
    with context.store.transaction():
        old = text = team_file.read_text(project.checkout)
        rules = team_file.parse(text)
        for record in [*restored, *removed]:
            name = name_of(record)
            # A rule that somebody has edited since is theirs.
            if name in rules and name not in back and _is_version(record, rules[name]):
                text = team_file.without_rule(text, name)
        # A record lacks `check`, and has the user's own changes. The default branch has the team's version.
        committed = team_file.default_branch_rules(project) or {}
        known = committed | rules
        is_exact = True
        for name, record in back.items():
            rule = committed.get(name)
            if not (rule and _is_version(record, rule)):
                rule = _as_team_rule(context, project, record)
            is_exact = is_exact and _is_version(record, rule)
            rule.check = name not in known or known[name].check
            text = team_file.with_rule(text, name, rule)
        if text.split() == team_file.NEW_FILE.split() and not git(project.checkout, "ls-files", TEAM_FILE):
            files.remove(os.path.join(project.checkout, TEAM_FILE))
        else:
            _save(context, project, old, text)
    return is_exact


def _is_version(record: Record, rule: TeamRule) -> bool:
    return record["team"] == f"{name_of(record)}@{rule.content()}"


def _save(context: Context, project: Project, old: str, text: str) -> None:
    if len(text.encode()) > team_file.MAX_BYTES:
        raise TeamFileError(f"it would be larger than {team_file.MAX_BYTES // 1000} kB; shorten it")
    if text != old:
        replace_users_file(context.store.layout, os.path.join(project.checkout, TEAM_FILE), text.encode())


def _check_can_be_shared(context: Context, project: Project, record: Record) -> None:
    if context.store.status(record) not in LIVE:
        raise InvalidInputError(f"Only a live rule can be shared; approve {record['id']} first.")
    if not holds_in(records.changed(record, checkouts=[]), project):
        raise InvalidInputError(f"{record['id']} belongs to another project; share it from there.")


def _as_team_rule(context: Context, project: Project, record: Record) -> TeamRule:
    """Returns only what the rule demands, with no secret and no path of this machine."""
    stand_ins = {project.checkout: ".", project.path: ".", context.home: "~"}

    def portable(text: str) -> str:
        for folder, short in stand_ins.items():
            text = re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w-]|\.\w)", short, text)
        return text

    guards = checked_guards(record, record["guards"]) if record["guards"] else []
    given = {
        "rule": record["correction"],
        "agent": record["agent"],
        "paths": record["paths"],
        "guards": guards,
    }
    return TeamRule.model_validate(map_texts(records.without_secrets(given), portable))


def _name_in_file(transaction: Transaction, record: Record, rules: dict[str, TeamRule]) -> str | None:
    """Finds the name of a rule that was shared before, in this wording or an earlier one."""
    stored = {each["id"]: each for each in transaction.all()}
    wordings = earlier_wordings(record, stored)
    copies = [each for each in stored.values() if each["team"] and each["merged_into"] in wordings]
    same = [
        name
        for name, rule in rules.items()
        if (rule.rule, rule.agent) == (record["correction"], record["agent"])
    ]
    return next((name for name in [*map(name_of, [record, *copies]), *same] if name in rules), None)


def _new_name(rule: TeamRule, rules: dict[str, TeamRule]) -> str:
    name = team_file.name_for(rule.rule)
    while name in rules:
        name = team_file.name_for(f"{rule.rule} {name}")
    return name
