"""Guards over the course of one session, live or replayed: a message, a call, the end of a turn."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence

from ..store.records import Rule
from .asked import is_asked
from .call import BrokenGuard, Edit, Guard, GuardError, ToolCall
from .check import matches
from .kinds import FOLLOW_UP, OFF, Match, kind_of
from .progress import EDITED_TOO, OWED, RAN, UNDONE, Event, Notes, admits_failure, await_result
from .sequence import events_of, is_prepared, owed_for
from .shell.commands import things_named

IsMeant = Callable[[Rule], bool]


class Entry:
    """One guard of one rule. `number` is its place among the rule's."""

    def __init__(self, rule: Rule, number: int) -> None:
        self.rule = rule
        self.number = number
        self.guard: Guard = rule["guards"][number]
        self.kind = kind_of(self.guard)
        # The commands that excuse it or pay its debt.
        self.wants: list[str] = self.guard.get("first_run") or self.guard.get("then_run") or []
        self.follows_session = bool(self.wants or self.guard.get("then_edit"))
        self._key = ""

    @property
    def key(self) -> str:
        """Names the session's notes on it."""
        if not self._key:
            content = repr(sorted(item for item in self.guard.items() if item[0] != "level"))
            self._key = f"{self.rule['id']}-{zlib.crc32(content.encode()):08x}"
        return self._key


class Roster:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.entries: list[Entry] = []
        self.broken: list[str] = []
        for rule in rules:
            for number in range(len(rule["guards"])):
                try:
                    entry = Entry(rule, number)
                except GuardError as error:
                    self.broken.append(broken_notice(rule, error))
                    continue
                if entry.guard["level"] != OFF:
                    self.entries.append(entry)
        self.follow_ups = [entry for entry in self.entries if entry.kind is FOLLOW_UP]


def broken_notice(rule: Rule, error: GuardError) -> str:
    return f"A guard on rule {rule['id']} is off: {error}."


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
        for entry in self._roster.entries:
            try:
                found = (
                    ()
                    if entry.kind is FOLLOW_UP
                    else matches(entry.kind, entry.guard, call, entry.rule.get("correction", ""))
                )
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
            return [m for m in found if not is_asked(self._notes, phrases, _things(entry, m), _keeps_file(m))]
        return found


def _things(entry: Entry, match: Match) -> list[str]:
    if isinstance(match, Edit):
        return [match.path]
    if isinstance(match, ToolCall) or not entry.guard.get("command"):
        return []

    return things_named(entry.guard["command"], match)


def _keeps_file(match: Match) -> bool:
    return isinstance(match, Edit) and not match.removes
