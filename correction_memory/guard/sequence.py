"""The order of edits and runs inside one call, for `first_run`, `then_run` and `then_edit`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .call import Edit, ToolCall
from .check import matches
from .edits import own_edits
from .kinds import Match
from .progress import EDITED_TOO, OWED, PAID, RAN, UNDONE, Event
from .shell.commands import required_runs
from .shell.invocation import Invocation
from .shell.walk import trace

if TYPE_CHECKING:
    from .watch import Entry


def events_of(entry: Entry, call: ToolCall, owing: Sequence[Match], agent: str) -> list[Event]:
    """In order. `owing` are the call's edits that put the agent in this guard's debt."""
    guard = entry.guard
    placed: list[tuple[float, str, object]] = [(edit.position, OWED, {"by": agent}) for edit in owing]
    if guard.get("first_run"):
        placed += [(edit.position, UNDONE, None) for edit in _edits(call, guard.get("path"))]
    for glob in guard.get("then_edit") or ():
        placed += [(edit.position, EDITED_TOO, {"by": agent}) for edit in _edits(call, glob)]
    for run in _runs(call, entry.wants):
        is_decisive = run.position >= call.once(trace).decisive_from
        placed.append((run.position + 0.5, RAN if guard.get("first_run") else PAID, is_decisive))
    return [(what, entry.key, detail) for _, what, detail in sorted(placed, key=lambda event: event[0])]


def is_prepared(entry: Entry, match: Match, call: ToolCall, *, has_run: bool) -> bool:
    """Whether `first_run` is met, by an earlier call or by what leads up to `match` with `&&`."""
    from_here: int = getattr(match, "chained_from", 0)
    edits = [e.position for e in _edits(call, entry.guard.get("path")) if e.position <= match.position]
    runs = (run.position for run in _runs(call, entry.wants))
    return (has_run and not edits) or any(max([from_here, *edits]) <= at < match.position for at in runs)


def owed_for(entry: Entry, call: ToolCall) -> Sequence[Match]:
    return () if entry.guard.get("first_run") else matches(entry.kind, entry.guard, call)


def _edits(call: ToolCall, glob: str | None) -> list[Edit]:

    return own_edits(call, glob)


def _runs(call: ToolCall, commands: Sequence[str]) -> list[Invocation]:
    return required_runs(call, commands)
