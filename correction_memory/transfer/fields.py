"""The part of a rule that travels, cut into fields that can be merged one by one."""

from __future__ import annotations

import json
from typing import Any

from ..model import records, stored_guards
from ..model.record import KEYS, Record
from ..text.normalising import digest
from .merge import Fields, difference
from .outside import admitted

SCOPE = "@scope"
_GUARDS = ("@guard:", stored_guards.SYNCED)
_NO_FIELD = {name for name, key in KEYS.items() if not key.synced} | {"project", "repository", "guards"}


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
        if name.strip().lower() not in _NO_FIELD and not name.startswith((SCOPE, *_GUARDS))
    }
    line["guards"] = [fields[name] for name in sorted(fields) if name.startswith(_GUARDS)]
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
    if name.startswith(_GUARDS):
        return ["guards"]
    return [] if name in _NO_FIELD else [name]


def _name_of(guard: dict[str, Any]) -> str:
    """A field for each thing guarded: guards added on two machines both stay."""
    prefix = _GUARDS[0] if stored_guards.suits_first_release(guard) else _GUARDS[1]
    return prefix + digest(json.dumps({**guard, "level": None}, sort_keys=True), length=8)
