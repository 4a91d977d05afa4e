"""Putting a guard on a rule."""

from __future__ import annotations

from ..errors import InvalidInputError
from ..model.record import Record
from ..model.records import changed
from ..text.redact import redact


def checked_guard(record: Record, guard: dict[str, str]) -> dict[str, str]:
    """The guard as it would be stored. Raises InvalidInputError if it could not be enforced."""
    from ..guard.call import GuardError
    from ..guard.check import validate
    from ..guard.draft import sparing

    guard = {"level": "ask", **guard}
    try:
        validate(guard)
    except GuardError as error:
        raise InvalidInputError(f"Cannot add this guard: {error}.") from None
    if any(redact(value) != value for value in guard.values()):
        raise InvalidInputError(
            "Cannot add this guard: it holds a secret, which is never stored; guard a prefix."
        )
    return sparing(guard, record["correction"])


def with_guard(record: Record, guard: dict[str, str]) -> Record:
    """A guard on the same thing at another level replaces the old one."""
    guard = checked_guard(record, guard)
    others = [
        g for g in record["guards"] if not (isinstance(g, dict) and g | {"level": guard["level"]} == guard)
    ]
    return changed(record, guards=[*others, guard])


def carried_over(old: Record, wording: str) -> list[object]:
    """The guards of a rule, fitted to its new wording, less those that would stop what it now asks for."""
    if not old["guards"]:  # Most rules, which need not pay for the import.
        return []
    from ..guard.draft import sparing, suits

    guards = ({k: v for k, v in g.items() if k != "except_via"} for g in old["guards"] if isinstance(g, dict))
    return [guard for guard in (sparing(guard, wording) for guard in guards) if suits(guard, wording)]
