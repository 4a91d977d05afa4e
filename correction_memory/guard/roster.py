"""The guards of many rules, filed so that a call meets only those that could concern it."""

from __future__ import annotations

import zlib

from . import screen
from .call import GuardError
from .kinds import FOLLOW_UP, kind_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..model.record import Rule
    from .call import Guard, ToolCall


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
        self._by_cue: dict[str, list[int]] = {}
        for rule in rules:
            for number in range(len(rule["guards"])):
                try:
                    self._file(Entry(rule, number))
                except GuardError as error:
                    self.broken.append(broken_notice(rule, error))
        self._pieces = [
            (c, c.removeprefix(screen.EDIT_OF)) for c in self._by_cue if c.startswith(screen.EDIT_OF)
        ]
        self.follow_ups = [entry for entry in self.entries if entry.kind is FOLLOW_UP]

    def concerning(self, call: ToolCall) -> list[Entry]:
        cues = self._by_cue.keys() & screen.cues_of(call)
        if self._pieces and screen.might_edit(None, call):
            places = screen.edited_places(call)
            cues.update(cue for cue, piece in self._pieces if places is None or piece in places)
        return [self.entries[at] for at in sorted({at for cue in cues for at in self._by_cue[cue]})]

    def _file(self, entry: Entry) -> None:
        guard = entry.guard
        cues = [*entry.kind.cues(guard)]
        cues += [
            cue for want in entry.wants for core in screen.cores(want) for cue in screen.command_cues(core)
        ]
        # An edit undoes a first run, and may be the one that a guard waits for.
        for glob in [guard.get("path")] if guard.get("first_run") else guard.get("then_edit") or ():
            cues += screen.edit_cues(glob)
        for cue in cues:
            self._by_cue.setdefault(cue, []).append(len(self.entries))
        self.entries.append(entry)


def broken_notice(rule: Rule, error: GuardError) -> str:
    return f"A guard on rule {rule['id']} is off: {error}."
