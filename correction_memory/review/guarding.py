"""Putting guards on a rule."""

from __future__ import annotations

from typing import Any

from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.check import validate
from ..guard.literal import allow_recommended, stops_recommended
from ..store.layout import Layout
from ..store.records import Record, changed, without_secrets
from ..store.snapshot import RecordFile


def checked_guards(record: Record, spec: object) -> list[dict[str, Any]]:
    """One guard or a list, as they would be stored. Raises InvalidInputError if one could not be enforced."""
    from ..guard.spec import read_guards

    try:
        guards = read_guards(spec)
    except GuardError as error:
        raise InvalidInputError(f"Cannot add this guard: {error}.") from None
    if without_secrets(guards) != guards:
        raise InvalidInputError(
            "Cannot add this guard: it holds a secret, which is never stored; guard a prefix."
        )
    return [allow_recommended(guard, record["correction"]) for guard in guards]


def with_guard(record: Record, spec: object) -> Record:
    """A guard on the same thing, at another level or with other exceptions, replaces the old one."""
    added = checked_guards(record, spec)
    replaced = [_subject(guard) for guard in added]
    kept = [g for g in record["guards"] if not isinstance(g, dict) or _subject(g) not in replaced]
    return changed(record, guards=kept + [g for at, g in enumerate(added) if g not in added[:at]])


def _subject(guard: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in guard.items() if key not in ("level", "except", "except_via")}


def carried_over(old: Record, wording: str, layout: Layout) -> list[object]:
    """The guards of a rule, fitted to its new wording, less those that would stop what it now asks for."""
    if not old["guards"]:  # Most rules, which need not pay for the import.
        return []

    for guard in old["guards"]:
        try:
            validate(guard)
        except GuardError as error:
            raise InvalidInputError(
                f"{_line_of(old, layout)} has a broken guard: {error}. Mend it, "
                f"or run `correction-memory guard remove {old['id']}`."
            ) from None
    guards = ({key: value for key, value in guard.items() if key != "except_via"} for guard in old["guards"])
    return [
        guard
        for guard in (allow_recommended(guard, wording) for guard in guards)
        if not stops_recommended(guard, wording)
    ]


def _line_of(record: Record, layout: Layout) -> str:
    files = (RecordFile(layout, name) for name in layout.rule_files())
    lines = (f"{file.path}:{line}" for file in files if (line := file.line_of(record["id"])))
    return next(lines, f"Rule {record['id']}")
