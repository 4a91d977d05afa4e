"""`/reflect audit`, the model's drafts for what the drafter declined, and `/reflect audit on 1-3`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ..context import Context
from ..errors import InvalidInputError
from ..history import auditing
from ..history.audit import Audit, Checked, count_breaks
from ..history.audit_words import Words
from ..review.conversation import Conversation
from ..review.grammar import Clause
from ..text.display import inert, quoted
from ..text.times import DAY
from .reply import Reply

_SHOWN = "audit"  # The numbers mean what the user last saw, whatever has happened to the files since.
_SECONDS = 8  # The report must still fit in the 20 that a hook has.
_LISTED = 6
_OFFER = (
    f"To turn guards on, send `/reflect audit on` and {auditing.CHOICES}. "
    "They ask you before such a call; add `block` or `warn` for another level."
)


def run_audit(conversation: Conversation, clause: Clause) -> Reply:
    return answer_audit(conversation.context, conversation, clause.text)


def answer_audit(context: Context, conversation: Conversation, words: str) -> Reply:
    if choice := re.fullmatch(r"(?is)on\b(.*)|((?:\d+|all|broken)(?:[\s,–-].*)?)", words):
        rules, level = auditing.chosen(_shown(context)["rules"], choice[1] or choice[2] or "")
        said = auditing.turn_on(context, rules, level) + "\n`/reflect undo` takes it back." * bool(rules)
        return Reply(_text(said.splitlines()))
    period = re.search(r"(?:--|—|–)days[ =]([1-9]\d{0,4})\b", words)
    named = (words.replace(period[0], "") if period else words).split()
    if flag := next((word for word in named if word[0] in "-—–"), None):
        raise InvalidInputError(
            f"{flag[:20]} is not understood; an audit takes files, and --days with a number."
        )
    audit, problems = auditing.read_rules(context, [name.removeprefix("@") for name in named])
    since = context.store.now() - int(period[1]) * DAY if period else 0
    audit.covered = _replay(context, audit.rules, since)
    audit.rank()
    _remember(context, audit.rules, since)
    return Reply(_text([*_report(audit, Words(context.cwd, context.home)), *problems[:_LISTED]]))


def _replay(context: Context, rules: Sequence[Checked], since: float) -> str:
    # Another host's history may take longer to read than this one waits for us.
    histories = [h for h in context.histories() if not h.is_slow or h.name == context.host]
    return count_breaks(context.store.settings, histories, rules, since, _SECONDS)


def _remember(context: Context, rules: Sequence[Checked], since: float) -> None:
    context.session.set(_SHOWN, {"rules": [asdict(rule) for rule in rules], "since": since})


def _shown(context: Context) -> dict[str, Any]:
    if not (note := context.session.get(_SHOWN)):
        raise InvalidInputError("Nothing was changed: send `/reflect audit` first, to see the rules.")
    return {**note, "rules": [Checked(**rule) for rule in note["rules"]]}


def _report(audit: Audit, words: Words) -> list[str]:
    lines = [words.headline(audit)]
    for title, entries in (
        ("Broken", [_entry(rule, words) for rule in audit.broken]),
        ("Not seen broken", [_entry(rule, words)[:1] for rule in audit.held]),
        ("Cannot be checked", [_entry(rule, words) for rule in audit.unchecked]),
        ("Contradictions", [[f"- {line}"] for line in words.contradictions(audit)]),
        ("No longer there", [[f"- {line}"] for line in words.stale(audit)]),
    ):
        if entries:
            lines += [
                "",
                f"{title} ({len(entries)}):",
                *(line for entry in entries[:_LISTED] for line in entry),
            ]
            lines += ["... `correction-memory audit` in a terminal lists all."] * bool(entries[_LISTED:])
    has_offer = any(rule.guards and not rule.is_on for rule in audit.rules)
    return [*lines, "", words.cost(audit), audit.covered, *[_OFFER] * has_offer]


def _entry(rule: Checked, words: Words) -> list[str]:
    lines = [f"#{rule.number} {quoted(rule.record['correction'], 80)}, {words.place(rule)}"]
    lines += [f"  {rule.broken}×, {words.when(rule)}, last: {rule.example}"] * bool(rule.broken)
    return [*lines, f"  {words.check(rule)}"] if rule.guards else lines


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(inert, lines))
