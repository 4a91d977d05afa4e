"""Guards over the course of one session, live or replayed: a message, a call, the end of a turn."""

from __future__ import annotations

from .call import BrokenGuard, Edit, GuardError, ToolCall
from .check import matches
from .kinds import FOLLOW_UP
from .progress import EDITED_TOO, OWED, RAN, UNDONE, await_result
from .roster import broken_notice
from .sequence import events_of, is_prepared, owed_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ..model.record import Rule
    from .kinds import Match
    from .progress import Event, Notes
    from .roster import Entry, Roster

    IsMeant = Callable[[Rule], bool]


class Watch:
    """`is_meant` says whether a rule is for the agent at hand. It is asked only about rules that object.

    `agent` tells the session's agents apart, and is empty for the main one.
    """

    def __init__(self, roster: Roster, notes: Notes) -> None:
        self._roster = roster
        self._notes = notes
        self.broken = list(roster.broken)
        self.unchecked: list[tuple[Entry, GuardError]] = []

    def check(self, call: ToolCall, is_meant: IsMeant, call_id: str = "", agent: str = "") -> list[Entry]:
        """The guards that object. What the call would edit and run is noted, to await its result."""
        hits: list[Entry] = []
        events: list[Event] = []
        for entry in self._roster.concerning(call):
            try:
                found = () if entry.kind is FOLLOW_UP else matches(entry.kind, entry.guard, call)
                if found and self._unexcused(entry, found, call) and is_meant(entry.rule):
                    hits.append(entry)
                if entry.follows_session and not self._has_nothing_to_undo(entry, call):
                    owing = self._unexcused(entry, owed_for(entry, call), call)
                    events += events_of(entry, call, owing if owing and is_meant(entry.rule) else (), agent)
            except BrokenGuard as error:
                self.broken.append(broken_notice(entry.rule, error))
            except GuardError as error:
                self.unchecked.append((entry, error))
        if events:
            await_result(self._notes, call_id, events, is_shell=bool(call.command))
        if not hits:  # A commit may follow in the same batch of calls, before this one's result is reported.
            for key in {key for what, key, _ in events if what == UNDONE}:
                self._notes.take(f"{RAN}-{key}")
        return hits

    def shortfalls(self, end: ToolCall, is_meant: IsMeant, answers_for: Callable[[str], bool]) -> list[Entry]:
        """The guards that object to ending the turn with this reply. `answers_for` takes an `agent`."""
        hits = self.check(end, is_meant) if end.reply else []
        for entry in self._roster.follow_ups:
            debt = self._notes.get(f"{OWED}-{entry.key}")
            if not debt or not answers_for(debt["by"]) or self._notes.get(f"{EDITED_TOO}-{entry.key}"):
                continue
            from .outcomes import admits_failure

            if not (debt.get("failed") and admits_failure(end.reply)) and is_meant(entry.rule):
                hits.append(entry)
        return hits

    def close_turn(self, answers_for: Callable[[str], bool]) -> None:
        for name in (f"{what}-{e.key}" for e in self._roster.follow_ups for what in (OWED, EDITED_TOO)):
            if (note := self._notes.get(name)) and answers_for(note["by"]):
                self._notes.take(name)

    def _has_nothing_to_undo(self, entry: Entry, call: ToolCall) -> bool:
        """Only in a replay: in a live session, a run may succeed before this edit's result comes."""
        is_past_edit = call.is_past and not call.command and "first_run" in entry.guard
        return is_past_edit and not self._notes.get(f"{RAN}-{entry.key}")

    def _unexcused(self, entry: Entry, found: Sequence[Match], call: ToolCall) -> Sequence[Match]:
        if found and entry.guard.get("first_run"):
            has_run = bool(self._notes.get(f"{RAN}-{entry.key}"))
            found = [match for match in found if not is_prepared(entry, match, call, has_run=has_run)]
        if found and (phrases := entry.guard.get("unless_asked")):
            from .asked import is_asked

            return [m for m in found if not is_asked(self._notes, phrases, _things(entry, m), _keeps_file(m))]
        return found


def _things(entry: Entry, match: Match) -> list[str]:
    if isinstance(match, Edit):
        return [match.path]
    if isinstance(match, ToolCall) or not entry.guard.get("command"):
        return []
    from .shell.commands import things_named

    return things_named(entry.guard["command"], match)


def _keeps_file(match: Match) -> bool:
    return isinstance(match, Edit) and not match.removes
