"""A rule's guards: checking them, changing them, and drafting them for a new wording."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from ..ask import can_ask
from ..context import Context
from ..errors import InvalidInputError
from ..guard import LEVELS, OFF, is_on
from ..guard.call import GuardError
from ..guard.drafting import allow_recommended, draft, literal_guards, stops_recommended
from ..guard.kinds import as_list, is_valid, read_guards, validate
from ..guard.verdict import describe
from ..store.lifecycle import LIVE
from ..store.records import Record, changed, without_secrets
from ..store.scope import holds_everywhere, holds_in
from ..text.display import one_line
from .wording import has_exception

Guard = dict[str, Any]

JUDGE: Guard = {"judge": True}
JUDGE_COST = "That costs a model call for each turn that the rule concerns."
EXCEPTIONS = ("except", "except_in", "except_exactly")
_WATCHED = ("command", "path", "tool", "reply", "judge")


class Redraft(NamedTuple):
    guards: list[Guard]
    remark: str = ""


def checked_guards(record: Record, spec: object) -> list[Guard]:
    """Returns one guard or a list as they would be stored. Raises InvalidInputError if one cannot work.

    A guard with no level takes that of the one which it replaces.
    """
    try:
        guards = read_guards(spec)
    except GuardError as error:
        raise InvalidInputError(f"Cannot add this guard: {error}.") from None
    if without_secrets(guards) != guards:
        raise InvalidInputError(
            "Cannot add this guard: it holds a secret, which is never stored; guard a prefix."
        )
    guards = [allow_recommended(guard, record["correction"]) for guard in guards]
    for given, guard in zip(as_list(spec), guards):
        old = forerunner(guard, record["guards"])
        if "level" not in given and old and subject_of(old) == subject_of(guard):
            guard["level"] = old["level"]
    return guards


def given_guards(rule: Record, spec: object, level: str | None) -> list[Guard]:
    """To add a guard is to turn it on, at the level that it had before any `off`."""
    guards = checked_guards(_turned_on(rule), spec)
    return at_level(guards, level) if level else guards


def with_guard(record: Record, spec: object) -> Record:
    """A guard on the same thing, at another level or with other exceptions, replaces the old one."""
    added = checked_guards(record, spec)
    replaced = [subject_of(guard) for guard in added]
    kept = [
        guard
        for guard in record["guards"]
        if not isinstance(guard, dict) or subject_of(guard) not in replaced
    ]
    return changed(record, guards=_distinct([*kept, *added]))


def at_level(guards: Iterable[Guard], level: str) -> list[Guard]:
    """The level `on` leaves a guard that is on as it is, and makes any other ask."""
    if level == "on":
        return _distinct(guard if is_on(guard) else {**guard, "level": "ask"} for guard in guards)
    return _distinct({**guard, "level": level} for guard in guards)


def with_level(rule: Record, level: str) -> Record:
    """Sets the level of all the rule's guards. `on` after `off` brings back the levels that they had."""
    guards = rule["guards"]
    # A sync reorders the list itself.
    in_order = sorted((guard for guard in guards if isinstance(guard, dict)), key=subject_of)
    before = [each for each in rule["levels_before_off"] if each in LEVELS]
    if level == "off":
        if len(before) == len(in_order):  # One that is off already keeps what it had.
            before = [guard["level"] if is_on(guard) else old for guard, old in zip(in_order, before)]
        else:
            before = [guard["level"] for guard in in_order if is_on(guard)] or before
        return changed(rule, guards=at_level(guards, level), levels_before_off=before)
    if level == "on" and before:
        if len(before) != len(guards):  # They have been drafted again since.
            before = [max(before, key=LEVELS.index)] * len(guards)
        guards = [g if is_on(g) else {**g, "level": before[in_order.index(g)]} for g in guards]
    return changed(rule, guards=at_level(guards, level), levels_before_off=[])


def is_guarded(record: Record) -> bool:
    return any(map(is_on, record["guards"]))


def copies_of(rule: Record, records: Iterable[Record]) -> list[Record]:
    """Returns the live records that are delivered as one with this rule, such as the team's copy."""
    return [other for other in records if other["merged_into"] == rule["id"] and other["status"] in LIVE]


def with_copies(rule: Record, copies: Iterable[Record]) -> Record:
    """The user sees one rule, so its copies' guards count as its own."""
    return changed(rule, guards=_distinct(guard for each in (rule, *copies) for guard in each["guards"]))


def suggested_guards(record: Record) -> list[Guard]:
    """Returns the guards that came with an import or from the listener, and were never turned on."""
    listed = record.get("guards_off")
    present = [subject_of(guard) for guard in record["guards"] if isinstance(guard, dict)]
    guards = [guard for guard in listed if isinstance(guard, dict)] if isinstance(listed, list) else []
    return [guard for guard in guards if subject_of(guard) not in present]


def guard_offer(rule: Record) -> str:
    """Returns a sentence that offers a guard which exists, or nothing. It asks no model."""
    if is_guarded(rule):
        return ""
    guards = rule["guards"] or suggested_guards(rule) or literal_guards(rule["correction"], rule["project"])
    turned_on = with_level(changed(rule, guards=guards), "on")["guards"]
    return f"`/keep guarded` turns on a guard. {describe_guards(turned_on)}" if guards else ""


def judge_offer(context: Context, rule: Record) -> str:
    """Returns the offer for a rule that the user had to repeat, and that no literal guard fits."""
    if rule["guards"] or not can_ask(context, "judge"):
        return ""
    return f"`/reflect guard {rule['id']} judge on` has a model judge each turn against it. {JUDGE_COST}"


def describe_guards(guards: Sequence[Any]) -> str:
    return one_line(describe(*({"level": "ask", **g} if isinstance(g, dict) else g for g in guards)))


def redraft(context: Context, rule: Record, wording: str) -> Redraft:
    """Returns the guards for a rule's new wording, at the old level and with the old exceptions."""
    old = [_without_launcher(rule, guard) for guard in rule["guards"]]
    judges = [guard for guard in old if guard.get("judge")]
    literal = [guard for guard in old if not guard.get("judge")]
    if not literal:
        return Redraft(judges)
    root = root_of(context, rule)
    [new] = draft(context, [wording], root, seconds=seconds_to_draft(context))
    drafted = [guard for guard in new.guards if not guard.get("judge")]
    # A guard that somebody wrote may say more than a literal form can, so only a model may replace it.
    was_drafted = [subject_of(guard) for guard in literal_guards(rule["correction"], root)]
    if drafted and (new.by_model or all(subject_of(guard) in was_drafted for guard in literal)):
        guards = checked_guards(changed(rule, correction=wording), _inherit(drafted, literal))
        return Redraft([*guards, *judges])
    fitted = [allow_recommended(guard, wording) for guard in literal]
    kept = [guard for guard in fitted if not stops_recommended(guard, wording)]
    if len(kept) < len(fitted):
        remark = "A guard was removed, since it would stop what the new wording asks for."
        return Redraft([*kept, *judges], remark)
    label = context.store.label(rule["id"])
    if has_exception(wording) and not has_exception(rule["correction"]) and not _lets_through(kept, wording):
        level = next((guard["level"] for guard in kept if is_on(guard)), "on")
        remark = (
            "No guard could be drafted for the exception, so the old one now only warns the agent. "
            f'To add it, put its command or glob in `/reflect guard {label} except "..." {level}`.'
        )
        warnings = [{**guard, "level": "warn"} if is_on(guard) else guard for guard in kept]
        return Redraft([*warnings, *judges], remark)
    remark = (
        "The guard was not drafted again. If it no longer fits these words, "
        f"`/reflect guard {label} off` turns it off."
    )
    return Redraft([*kept, *judges], remark)


def _lets_through(guards: Sequence[Guard], wording: str) -> bool:
    """Tells whether each thing that the wording excepts is among the guards' exceptions already."""
    known = [item.rstrip("/*") for guard in guards for key in EXCEPTIONS for item in guard.get(key, [])]
    parts = re.split(r"[,;.]\s|\s(?:and|or)\s", wording)
    first, *later = list(dropwhile(lambda part: not has_exception(part), parts)) or [wording]
    # After a command, a part that names no guarded program is only a remark.
    programs = [guard.get("command", "").partition(" ")[0] for guard in guards]
    excepted = [first, *(part for part in later if any(not name or _names(part, name) for name in programs))]
    return all(any(item and _names(part, item) for item in known) for part in excepted)


def _names(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) is not None


def with_exceptions(guards: Iterable[Guard], exceptions: Sequence[str]) -> list[Guard]:
    """Adds them to each guard that can take them: a glob means nothing to a guard on a command."""
    amended = [{**guard, "except": _distinct([*guard.get("except", []), *exceptions])} for guard in guards]
    return list(filter(is_valid, amended)) or amended


def forerunner(guard: Guard, old: Iterable[Any]) -> Guard | None:
    """Returns the old guard that this one stands for: the most alike, and of those the strictest."""

    def rank(other: Guard) -> tuple[bool, bool, int]:
        is_same = subject_of(other) == subject_of(guard)
        return is_same, watch_alike(guard, other), (OFF, *LEVELS).index(other["level"])

    return max(filter(is_valid, old), key=rank, default=None)


def watch_alike(first: Guard, second: Guard) -> bool:
    return all(first.get(key) == second.get(key) for key in _WATCHED)


def redrafted(rule: Record, drafted: Sequence[Guard]) -> list[Guard]:
    return _inherit(drafted, _turned_on(rule)["guards"])


def _turned_on(rule: Record) -> Record:
    """Leaves out what a hand edit has damaged."""
    return with_level(changed(rule, guards=list(filter(is_valid, rule["guards"]))), "on")


def _inherit(drafted: Sequence[Guard], old: Sequence[Any]) -> list[Guard]:
    """Gives drafts the levels and the exceptions that the user chose for the old guards."""
    old = list(filter(is_valid, old))
    guards = []
    for guard in drafted:
        same = [other for other in old if watch_alike(guard, other)]
        earlier = forerunner(guard, old)
        guard = {**guard, "level": earlier["level"] if earlier else "ask"}
        for key in EXCEPTIONS:
            if exceptions := [item for each in (guard, *same) for item in each.get(key, [])]:
                guard[key] = _distinct(exceptions)
        guards.append(guard)
    return guards


def _without_launcher(rule: Record, guard: Guard) -> Guard:
    """`except_via` follows from the wording, so it is worked out again."""
    try:
        validate(guard)
    except GuardError as error:
        raise InvalidInputError(
            f"Rule {rule['id']} has a broken guard: {error}. Mend it, "
            f"or run `correction-memory guard remove {rule['id']}`."
        ) from None
    return {key: value for key, value in guard.items() if key != "except_via"}


def seconds_to_draft(context: Context) -> float:
    """A host gives a hook 20 seconds in all."""
    return 120 if context.hook == "command" else 10


def root_of(context: Context, rule: Record) -> str | None:
    """A rule for everywhere must not be drafted from one project's scripts."""
    if holds_everywhere(rule):
        return None
    if context.project and holds_in(rule, context.project):
        return context.project.checkout
    return rule["project"]


def subject_of(guard: Guard) -> str:
    """Names a guard, whatever its level and its exceptions."""
    keys = guard.keys() - {"level", "except_via", *EXCEPTIONS}
    return json.dumps({key: guard[key] for key in keys}, sort_keys=True)


def _distinct(items: Iterable[Any]) -> list[Any]:
    found = []
    for item in items:
        if item not in found:
            found.append(item)
    return found
