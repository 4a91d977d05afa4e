"""A rule in a model's words as a record. It is pending, and its guards are off, whatever the model said."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...errors import InvalidInputError
from ...guard.call import GuardError
from ...guard.spec import read_guards
from ...review.intake import checked_paths
from ...store.lifecycle import CONFIDENT
from ...store.records import Record, changed
from ...store.scope import holds_everywhere, scope_of
from ...store.store import Store
from ..capturing import LISTENER, Origin, to_record
from ..extract import Candidate
from .answer import Answer, Worded

_MOST_GUARDS = 5


def to_records(
    store: Store, answer: Answer, origin: Origin, place: Mapping[str, str | None], captures: Sequence[Record]
) -> list[Record]:
    """`captures` are the detector's, from the same prompt. It knows the user's agents and skills by name."""
    only = captures[0] if len(captures) == len(answer.rules) == 1 else None
    return [_to_record(store, rule, origin, place, only) for rule in answer.rules]


def _to_record(
    store: Store, rule: Worded, origin: Origin, place: Mapping[str, str | None], capture: Record | None
) -> Record:
    personal = rule.scope == "everywhere"
    candidate = Candidate(
        pattern=LISTENER,
        confidence=CONFIDENT,
        correction=rule.correction or "",
        issue=rule.issue or "",
        agent=rule.agent,
        target="agent" if rule.agent else "preference" if personal else "memory",
    )
    if capture and (capture["agent"] or capture["skill"]):
        candidate.agent, candidate.skill, candidate.target = (
            capture["agent"],
            capture["skill"],
            capture["target"],
        )
    is_general = personal or (capture and not rule.scope and holds_everywhere(capture))
    suggested: dict[str, Any] = {**(scope_of(None) if is_general else place)}
    with suppress(InvalidInputError):
        suggested["paths"] = checked_paths(rule.paths or [], origin.project)
    with suppress(GuardError):
        suggested["guards_off"] = read_guards(
            [{**g, "level": "ask"} for g in rule.guards or []][:_MOST_GUARDS]
        )
    return changed(to_record(store, candidate, origin), **suggested)
