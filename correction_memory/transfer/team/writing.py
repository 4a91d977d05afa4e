"""Writes a rule into the team's file, and leaves its comments and order as they are."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import Comment, Table, Whitespace

from ...text.normalising import digest
from .reading import TeamFileError, TeamRule, parse

# Git merges two insertions unless they are at one place, and a young file has few places of its own.
_NEW_FILE = (
    """\
# Rules for this repository's coding agents. `correction-memory share ID` adds one.
# Each of us turns them on with `correction-memory trust`; until then they do nothing.
# New rules land between the marks at random, so that two branches seldom conflict.
"""
    + "\n# ---\n" * 5
)
# Before a mark, or before a rule with the comments that stand right above it.
_PLACE = re.compile(r"(?<=\n\n)(?:# ---$|(?:#.*\n)*\[rules\.)", re.MULTILINE)


def name_for(wording: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", wording.lower().replace("'", ""))[:4])[:40].strip("-")
    return f"{words or 'rule'}-{digest(wording, length=4)}"


def with_rule(text: str, name: str, rule: TeamRule) -> str:
    """Adds the rule, or changes the one that has this name. Raises TeamFileError."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = (text.replace("\r\n", "\n") if text.strip() else _NEW_FILE).removesuffix("\n") + "\n"
    known = parse(text)
    for attempt in [_changed(text, name, rule)] if name in known else _added(text, name, rule):
        with suppress(TeamFileError):
            if parse(attempt) == {**known, name: rule}:
                return attempt.replace("\n", newline)
    parse(attempt)
    raise TeamFileError(
        "its layout leaves no place for a rule; give each rule a table such as [rules.use-uv]"
    )


def _added(text: str, name: str, rule: TeamRule) -> list[str]:
    """At a place that the name picks; else, if that lies inside a string or a table, at the end."""
    table = tomlkit.dumps({"rules": {name: _values(rule)}})
    places = [found.start() for found in _PLACE.finditer(text)]
    chosen = int(digest(name), 16) % (len(places) + 1)
    inside = [f"{text[:at]}{table}\n{text[at:]}" for at in places[chosen : chosen + 1]]
    return [*inside, f"{text}\n{table}"]


def _changed(text: str, name: str, rule: TeamRule) -> str:
    document: Any = tomlkit.parse(text)
    table = next(iter(document.values()))[name]
    values, body, following = _values(rule), table.value.body if isinstance(table, Table) else [], list[Any]()
    # tomlkit counts the comments above the next rule as this table's, and would add keys after them.
    while body and body[-1][0] is None and isinstance(body[-1][1], (Comment, Whitespace)):
        following.insert(0, body.pop())
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if table.get(key) != value:
            table[key] = value
    body += following
    return tomlkit.dumps(document)


def _values(rule: TeamRule) -> dict[str, Any]:
    values = {key: value for key, value in rule.model_dump().items() if value}
    if rule.guards:
        values["guards"] = tomlkit.array().multiline(len(rule.guards) > 1)
        for guard in rule.guards:
            values["guards"].append(inline := tomlkit.inline_table())
            inline.update(guard)
    return values
