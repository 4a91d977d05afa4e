"""Following a change to the team's file. What the user is told quotes nothing that they have not trusted."""

from __future__ import annotations

import os

from ..context import Context
from ..project import Project
from ..store.layout import TEAM_FILE, Layout
from ..store.records import Record
from ..text import files
from ..text.display import counted, quoted
from ..text.terms import digest
from .team_file import TeamFileError, TeamRule, read_rules
from .trust import Trust

_LOCK_WAIT_SECONDS = 2
_MOST_QUOTED = 3
_TOLD_BYTES = 256 << 10


def follow_file(
    context: Context, project: Project, withdrawn: list[str], *, can_tell: bool
) -> tuple[list[str], list[str]]:
    """Adds to the ids of the rules that were `withdrawn`. With them come the lines for the user."""
    with context.store.transaction(wait=_LOCK_WAIT_SECONDS) as transaction:
        trust = Trust(transaction, project)
        problem = ""
        waiting = []
        try:
            rules = read_rules(project.checkout)
        except TeamFileError as error:
            trust.hold_on()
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
    """Once for each version of a rule, whichever branch or worktree has it."""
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
    more = f" and {len(rules) - _MOST_QUOTED} more" if rules[_MOST_QUOTED:] else ""
    own = ", ".join(filter(None, (rule["merged_into"] for rule in rules[:_MOST_QUOTED])))
    still = f" Your own rule in those words ({own}) still holds." if own else ""
    return f"Withdrew {named}{more}, no longer in {TEAM_FILE}.{still}"
