"""Where a line keeps its guards.

Release 0.1 ignores the keys of a guard that it does not know, so it would take "no commit before the tests
pass" for a ban on commits. Such guards are written under keys that it carries along unread.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# How the field of such a guard begins in sync. That release copies the field into its own line.
SYNCED = "@more_guards:"
_APART = {"guards": "more_guards", "guards_off": "more_guards_off"}
_FIRST_SHAPES = ({"level", "command", "except_via"}, {"level", "path", "text", "regex"})


def suits_first_release(guard: object) -> bool:
    if not isinstance(guard, dict):
        return True
    given = {key for key, value in guard.items() if value is not None}
    return any(given <= shape for shape in _FIRST_SHAPES) and not str(guard.get("command")).endswith(" --")


def set_apart(record: Mapping[str, Any]) -> Mapping[str, Any]:
    for key, other in _APART.items():
        guards = record.get(key)
        if isinstance(guards, list) and (newer := [g for g in guards if not suits_first_release(g)]):
            record = {**record, key: list(filter(suits_first_release, guards)), other: newer}
    return record


def gather(record: dict[str, Any]) -> None:
    """Undoes `set_apart`, in a line that was just read."""
    for key, other in _APART.items():
        if other in record:
            _add(record, key, record.pop(other) or [])
    if SYNCED in "".join(record):
        _add(record, "guards", [record.pop(name) for name in sorted(record) if name.startswith(SYNCED)])


def _add(record: dict[str, Any], key: str, guards: object) -> None:
    present = record.get(key) or []
    if not isinstance(guards, list) or not isinstance(present, list):
        raise ValueError(f"`{key}` and `{_APART[key]}` should be lists")
    record[key] = [*present, *(guard for guard in guards if guard not in present)]
