"""Audit the written rules, and turn on the guards that the user chooses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..context import Context
from ..errors import InvalidInputError
from ..guard.kinds import LEVELS
from ..guard.literal import literal_guards
from ..review.decide import Batch, Decision, Reviewer
from ..review.intake import find_twin
from ..review.wording import where
from ..share.rule_files import record_of
from ..store import blocks
from ..store.lifecycle import LIVE
from ..store.records import changed, new_id
from ..store.scope import covers
from ..text.display import counted
from ..text.terms import text_key
from .audit import Audit, Checked, inspect
from .instructions import Instructions
from .written.documents import Library

CHOICES = "numbers such as 1-3 or 1,4, `broken` or `all`"
_MOST_RULES = 2000


def read_rules(context: Context, named: Sequence[str]) -> tuple[Audit, list[str]]:
    """The audit before any history is read, and the problems with the files."""
    instructions = Instructions(context)
    library = instructions.read(named)
    if not library.documents:
        nothing = "No instruction file is loaded here. Run this in a project that has one, or name a file"
        raise InvalidInputError(f"{library.problems[0] if library.problems else nothing}.")
    if sum(len(document.outline.rules) for document in library.documents) > _MOST_RULES:
        raise InvalidInputError(f"These files hold more than {_MOST_RULES:,} rules; name fewer files.")
    root = context.project.checkout if context.project else None
    rules = list(_drafted(context, instructions, library, root))
    return inspect(library, rules, root), library.problems


def _drafted(
    context: Context, instructions: Instructions, library: Library, root: str | None
) -> Iterator[Checked]:
    store = context.store
    stored = store.read().records
    guarded = [record for record in stored.values() if record["guards"] and store.status(record) in LIVE]
    by_text = {text_key(record["correction"]): record for record in guarded}
    for document in library.documents:
        for rule in document.outline.rules:
            try:
                record = stored.get(rule.rule_id or "") or record_of(
                    document, rule, instructions.scope, store.now()
                )
            except (ValueError, InvalidInputError) as error:
                library.problems.append(f"{document.path}:{rule.line}: {error}")
                continue
            twin, hosts = (
                by_text.get(text_key(record["correction"])),
                instructions.hosts_loading(document.origin),
            )
            if twin and covers(twin, record):
                guards = [guard for guard in twin["guards"] if isinstance(guard, dict)]
                yield Checked(record, document.path, rule.line, guards, is_on=True, hosts=hosts)
            else:
                guards = literal_guards(record["correction"], root)
                yield Checked(record, document.path, rule.line, _within(guards, record["paths"]), hosts=hosts)


def _within(guards: list[dict[str, Any]], paths: Sequence[str]) -> list[dict[str, Any]]:
    """In a file of rules for `src/api/**`, "no console.log" is about those files alone."""
    narrowed = []
    for guard in guards:
        is_general = guard.get("path", "").startswith("*") and guard.keys() & {
            "text",
            "regex",
            "then_run",
            "then_edit",
        }
        narrowed += [{**guard, "path": path} for path in paths] if paths and is_general else [guard]
    return narrowed


def chosen(rules: Sequence[Checked], answer: str) -> tuple[list[Checked], str]:
    """The rules and the level that an answer such as "1-3, 5 block" names."""
    words = re.findall(r"[^\s,，#]+", re.sub(r"\s*[-–]\s*", "-", answer.lower()))
    level = next((word for word in words if word in LEVELS), "ask")
    by_number = {rule.number: rule for rule in rules}
    numbers: list[int] = []
    for word in [word for word in words if word not in (level, "and")] or ["broken"]:
        span = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", word)
        if word in ("all", "broken", "y", "yes"):
            numbers += [rule.number for rule in rules if rule.broken or word == "all"]
        elif not span or not {int(span[1]), int(span[2] or span[1])} <= by_number.keys():
            raise InvalidInputError(f"Nothing was changed: {word[:20]!r} is not on the list. Give {CHOICES}.")
        elif not span[2] and not by_number[int(word)].guards:
            raise InvalidInputError(f"Nothing was changed: rule {word} has no guard to turn on.")
        else:
            numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    picked = (by_number[number] for number in dict.fromkeys(numbers))
    return [rule for rule in picked if rule.guards and not rule.is_on], level


def turn_on(context: Context, rules: Sequence[Checked], level: str) -> str:
    """Makes each a live rule with its guards, in one batch that one `undo` takes back."""
    if not rules:
        return "Nothing was changed: none of those has a guard that is still off."
    with context.store.transaction("audit") as transaction:
        decisions = []
        for rule in rules:
            record = transaction.get(rule.record["id"]) or find_twin(transaction, rule.record)
            if not record or not covers(record, rule.record):
                record = changed(rule.record, id=new_id()) if record else rule.record
            record = transaction.put(blocks.as_written(record, rule.record))
            guards = [{**guard, "level": level} for guard in rule.guards]
            decisions.append(Decision(action="approve", ids=[record["id"]], guard=guards))
        outcomes = Batch(Reviewer(context), transaction).run(decisions)
    context.note_write()
    places = " or ".join(dict.fromkeys(where(outcome.record) for outcome in outcomes))
    return (
        f"Guards are on at `{level}` for {counted(len(outcomes), 'rule')}, {places}, until you drop them.\n"
        "Your files are unchanged. Agents that do not load them now get these rules too."
    )
