"""How two machines' versions of one rule become one. No clock takes part, and order does not matter."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ..guard import OFF
from ..review.guarding import EXCEPTIONS, Guard, forerunner, subject_of, watch_alike
from ..store import records
from ..store.records import KEYS, Record
from ..text.terms import digest
from .outside import admitted

Fields = dict[str, Any]

SCOPE = "@scope"
GUARD = "@guard:"
_LEVELS = "levels_before_off"
_NO_FIELD = {name for name, key in KEYS.items() if not key.synced} | {"project", "repository", "guards"}


@dataclass(frozen=True)
class Entry:
    """What the machines share about one rule.

    `life` counts its approvals and withdrawals, so it is odd while the rule stands. A later life beats
    every edit of an earlier one. `edits` counts the changes to each field within this life.
    """

    life: int
    fields: Fields = field(default_factory=dict)
    edits: dict[str, int] = field(default_factory=dict)
    purged: bool = False

    @property
    def stands(self) -> bool:
        return self.life % 2 == 1


UNKNOWN = Entry(0)


def join(first: Entry, second: Entry) -> Entry:
    if first.life != second.life:
        return max(first, second, key=lambda entry: entry.life)
    if first == second or not first.stands:
        return max(first, second, key=lambda entry: (entry.purged, str(entry.fields)))
    fields = {}
    edits = {}
    for name in {**first.fields, **first.edits, **second.fields, **second.edits}:
        versions = [(entry.edits.get(name, 0), entry.fields.get(name)) for entry in (first, second)]
        edits[name], fields[name] = max(versions, key=lambda version: (version[0], _rank(version[1])))
    return Entry(first.life, _set_only(fields), {name: count for name, count in edits.items() if count})


def withdrawn(entry: Entry) -> Entry:
    return Entry(entry.life + 1, link_in(entry.fields)) if entry.stands else entry


def link_in(fields: Fields) -> Fields:
    """A withdrawn wording still names the one before it, for a machine that has missed several."""
    return {"replaces": fields["replaces"]} if isinstance(fields.get("replaces"), str) else {}


def purged(entry: Entry) -> Entry:
    """Skips a life, so that it also beats a re-approval made elsewhere in the meantime."""
    return Entry(withdrawn(entry).life + 2, purged=True)


def edited(entry: Entry, changes: Fields) -> Entry:
    """Applies and counts the changes. A value of None unsets its field."""
    changes = {name: value for name, value in changes.items() if value != entry.fields.get(name)}
    edits = {name: entry.edits.get(name, 0) + 1 for name in changes}
    return Entry(entry.life, _set_only(entry.fields | changes), entry.edits | edits)


def difference(old: Fields, new: Fields) -> Fields:
    return {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)}


def with_local(known: Entry, remote: Entry, before: Fields, now: Fields) -> Entry:
    """Merges a rule that stands here.

    `known` is its entry at the last sync, when its fields here were `before`.
    """
    shared = join(known, remote)
    if not known.stands:
        return join(Entry(known.life + 1, now), shared)
    if not shared.stands:
        return shared
    changes = difference(before, now)
    for name, value in changes.items():
        if shared.fields.get(name) != known.fields.get(name):
            changes[name] = max(value, shared.fields.get(name), key=_rank)
    return edited(shared, changes | _guard_changes(before, now, shared.fields))


def _guard_changes(before: Fields, now: Fields, theirs: Fields) -> Fields:
    """Returns what makes our changes to each guard in their version of it, so that it stays one guard."""
    old, ours, others = map(_guards_by_subject, (before, now, theirs))
    changes: Fields = {}
    for subject in sorted(old.keys() & ours.keys() & others.keys()):
        if ours[subject] != old[subject]:
            guard = _joined_guard(old[subject], ours[subject], others[subject])
            changes |= dict.fromkeys([_name_of(ours[subject]), _name_of(others[subject])])
            changes[_name_of(guard)] = guard
    return changes


def carried_over(before: Fields, now: Fields, reworded: Fields) -> Fields:
    """Returns what makes the changes to a rule's guards in its new wording, whose guards were redrafted."""
    old, ours, redrafts = map(_guards_by_subject, (before, now, reworded))
    changes: Fields = {}
    for guard in redrafts.values():
        if not (earlier := forerunner(guard, old.values())):
            continue
        is_in_wording = str(guard.get("command") or guard.get("path")) in str(reworded.get("correction"))
        if not is_in_wording and not watch_alike(guard, earlier):  # The user may have added it since.
            continue
        changes[_name_of(guard)] = None
        if later := ours.get(subject_of(earlier)):
            if not watch_alike(guard, earlier):  # Its exceptions would not fit.
                later = {**earlier, "level": later.get("level")}
            joined = _joined_guard(earlier, later, guard)
            changes[_name_of(joined)] = joined
    for subject in ours.keys() - old.keys():
        if subject in redrafts:
            changes[_name_of(redrafts[subject])] = None
        changes[_name_of(ours[subject])] = ours[subject]
    if now.get(_LEVELS) != before.get(_LEVELS):
        changes[_LEVELS] = now.get(_LEVELS)
    return changes


def turned_off_like(rival: Fields, before: Fields) -> Fields:
    """Returns `before`, with its guards off if those of a rival wording all are."""
    if {guard.get("level") for guard in _guards_by_subject(rival).values()} != {OFF}:
        return before
    guards = {_name_of(guard): {**guard, "level": OFF} for guard in _guards_by_subject(before).values()}
    return before | guards | {_LEVELS: rival.get(_LEVELS)}


def _guards_by_subject(fields: Fields) -> dict[str, Guard]:
    guards = (value for name, value in fields.items() if name.startswith(GUARD) and isinstance(value, dict))
    return {subject_of(guard): guard for guard in guards}


def _joined_guard(old: Guard, ours: Guard, theirs: Guard) -> Guard:
    guard = dict(theirs)
    for key, value in difference(old, ours).items():
        if theirs.get(key) == old.get(key):
            guard[key] = value
        elif key in EXCEPTIONS and isinstance(value, list) and isinstance(theirs.get(key), list):
            guard[key] = [*theirs[key], *(item for item in value if item not in theirs[key])]
        elif OFF in (value, theirs.get(key)):  # A rewording may lower a guard, which must not turn it on.
            guard[key] = OFF
        else:
            guard[key] = max(value, theirs.get(key), key=_rank)
    return _set_only(guard)


def _rank(value: Any) -> tuple[bool, float, str]:
    """Settles two changes to one field: set beats unset, then the larger number, later time or last text."""
    number = value if isinstance(value, (int, float)) else 0
    return value is not None, number, json.dumps(value, sort_keys=True)


def _set_only(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def fields_of(rule: Record) -> Fields:
    """Raises ValueError for a rule that was edited beyond the store's limits."""
    # The other machine's instruction file lacks an applied rule's line, so there it is a pinned rule.
    rule = admitted(records.changed(rule, pinned=rule["pinned"] or rule["status"] == "applied"))
    line = records.to_line(records.changed(rule, guards=[]))
    fields = {key: value for key, value in line.items() if key not in _NO_FIELD and value is not None}
    # The same path may hold another repository elsewhere, so it travels only where nothing else can.
    if rule["repository"]:
        fields[SCOPE] = {"repository": rule["repository"]}
    elif rule["project"]:
        fields[SCOPE] = {"project": rule["project"]}
    return fields | {_name_of(guard): guard for guard in rule["guards"] if isinstance(guard, dict)}


def rule_of(rule_id: str, fields: Fields) -> Record:
    """Raises ValueError if the fields make no rule."""
    scope = fields.get(SCOPE, {})
    if not isinstance(scope, dict):
        raise ValueError(f"`{SCOPE}` should be an object")
    line = {
        name: value
        for name, value in fields.items()
        if name.strip().lower() not in _NO_FIELD and not name.startswith((SCOPE, GUARD))
    }
    line["guards"] = [fields[name] for name in sorted(fields) if name.startswith(GUARD)]
    line |= {"id": rule_id, "project": scope.get("project"), "repository": scope.get("repository")}
    return admitted(records.from_line(line))


def updated(rule: Record, current: Fields, wanted: Fields) -> Record:
    """Changes only the fields that differ, so that a rule keeps its file and its project's path."""
    theirs: Any = rule_of(rule["id"], wanted)
    result: Any = dict(rule)
    for name in difference(current, wanted):
        for key in _keys_of(name):
            if key in theirs:
                result[key] = theirs[key]
            else:
                result.pop(key, None)
    return records.changed(result)


def _keys_of(name: str) -> list[str]:
    if name == SCOPE:
        return ["project", "repository"]
    if name.startswith(GUARD):
        return ["guards"]
    return [] if name in _NO_FIELD else [name]


def _name_of(guard: dict[str, Any]) -> str:
    """Names a field after the thing guarded, so that guards added on two machines both stay."""
    return GUARD + digest(json.dumps({**guard, "level": None}, sort_keys=True), length=8)
