"""A main agent that keeps its context between prompts is briefed once, and then told only what is new."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..context import Context
from ..match.relevance import BEARS_ON, Search
from ..store.records import MAIN, Rule
from ..store.sessions import Note, Session
from ..text import files
from . import preamble
from .audience import Audience
from .briefing import brief, fit

_MOST_SENT_FOR_RELEVANCE = 3
_MOST_WITHDRAWN_AT_ONCE = 20
_ROOM_FOR_WITHDRAWALS = 2500


class _State(NamedTuple):
    version: str | None  # That of the rules which it has. None while some changes are still to be told.
    project: str | None
    started: float
    has_left_out: bool


class _Told(NamedTuple):
    """Both mappings go from a rule's id to its wording."""

    told: Mapping[str, str] = {}
    unsure: Mapping[str, str] = {}  # What was sent or withdrawn in mid-conversation.
    left_out: str = ""  # Ids, with spaces between them.


class _Late(NamedTuple):
    id: str
    wording: str


# There are two notes, so that an ordinary prompt reads only the short one.
_STATE = Note("main", _State)
_TOLD = Note("main-rules", _Told)
_LATE = Note("late", _Late)


def started_at(session: Session) -> float | None:
    """Returns the time at which the host last read its instruction files."""
    state = _STATE.get(session)
    return state.started if state else None


def briefed_project(session: Session, default: str | None) -> str | None:
    state = _STATE.get(session)
    return state.project if state else default


def rules_told(session: Session) -> Mapping[str, str]:
    return (_TOLD.get(session) or _Told()).told


def forget_briefing(session: Session) -> None:
    """Makes the next prompt bring every rule, where a host compacts and starts no new session."""
    _STATE.take(session)
    _TOLD.take(session)
    LateRules(session).forget_all()


class LateRules:
    """The rules that an agent was given with a call. Each has a note, since calls run in parallel."""

    def __init__(self, session: Session, reader: str = MAIN) -> None:
        self._session = session
        self._prefix = f"{reader}-"

    def claim(self, rule: Rule) -> bool:
        """Returns True for the first call that meets the rule in this wording."""
        key = self._prefix + rule["id"]
        note = _Late(rule["id"], rule["correction"])
        is_new = _LATE.claim(self._session, key) or _LATE.get(self._session, key) not in (None, note)
        if is_new:
            _LATE.set(self._session, note, key)
        return is_new

    def release(self, rule_id: str) -> None:
        _LATE.take(self._session, self._prefix + rule_id)

    def told(self) -> dict[str, str]:
        return {note.id: note.wording for note in _LATE.all(self._session, self._prefix)}

    def take(self, is_wanted: Callable[[str, str], bool]) -> dict[str, str]:
        taken = {key: wording for key, wording in self.told().items() if is_wanted(key, wording)}
        for key in taken:
            self.release(key)
        return taken

    def forget_all(self) -> None:
        """Forgets every reader's, since a host may not say whose context it has compacted."""
        _LATE.clear(self._session)


class MainAgent:
    def __init__(self, context: Context, audience: Audience) -> None:
        self._store = context.store
        self._index = context.store.index()
        self._session = context.session
        self._audience = audience
        self._late = LateRules(context.session)
        self._version: str | None = self._index.version
        self._project = audience.project.path if audience.project else None
        self._started = context.store.now()
        self._told: dict[str, str] = {}
        self._unsure: dict[str, str] = {}

    def start(self, *, remembers: bool = False, is_copy: bool = False) -> str:
        """Returns all its rules, and if it `remembers` an earlier briefing, what was withdrawn since."""
        if not remembers:
            self._late.forget_all()
        elif is_copy:
            self._told = self._told_to_others()
        else:
            self._recall()
        meant = self._meant(self._index.rules())
        earlier = set(self._told)
        withdrawn = self._withdraw(meant)
        briefing = brief(self._store, self._index, self._audience, "", self._session, taken=_size(withdrawn))
        briefing.note_sent(self._store)
        self._told.update(_wordings([*briefing.rules, *filter(self._audience.has_already, meant)]))
        if remembers:
            self._unsure.update(_wordings(rule for rule in briefing.rules if rule["id"] not in earlier))
        self._save(rule["id"] for rule in meant)
        return preamble.joined(briefing.text, withdrawn)

    def catch_up(self, prompt: str, room: int, *, rewound: bool = False) -> str:
        """Returns what was approved or withdrawn since, and the left-out rules that bear on this prompt.

        `room` is what the host's reply has left. What does not fit there comes with the next prompt.
        """
        state = _STATE.get(self._session)
        search = None
        bearing: Mapping[str, float] = {}
        if prompt and (not state or state.has_left_out):
            search = Search(self._store.layout, self._index)
            bearing = search.scores(prompt, at_least=BEARS_ON)
        has_changed = rewound or not state or (state.version, state.project) != (self._version, self._project)
        if not has_changed and not bearing:
            return ""
        left_out = self._recall()
        if state:
            self._started = state.started
        else:
            self._told.update(_wordings(filter(self._audience.has_from_file, self._index.rules())))
        if rewound:
            self._doubt()
        wanted = sorted(left_out & bearing.keys(), key=bearing.__getitem__)[-_MOST_SENT_FOR_RELEVANCE:]
        if has_changed:
            return self._send_changes(left_out.difference(wanted), bearing, room)
        if not search or not wanted:
            return ""
        text = self._send(self._meant(filter(None, map(search.rule, wanted))), bearing, room)
        self._save(left_out)
        return text

    def _send_changes(self, held_back: set[str], scores: Mapping[str, float], room: int) -> str:
        if room < _ROOM_FOR_WITHDRAWALS:
            self._version = None
            self._save(held_back)
            return ""
        meant = self._meant(self._index.rules())
        withdrawn = self._withdraw(meant)
        came_with_calls = self._late.told()
        new = []
        for rule in meant:
            if rule["id"] in self._told or rule["id"] in held_back:
                continue
            is_in_file = rule["written_in"] and self._audience.has_from_file(rule, self._started)
            if is_in_file or rule["id"] in came_with_calls:
                self._told[rule["id"]] = rule["correction"]
            else:
                new.append(rule)
        text = self._send(new, scores, room, taken=_size(withdrawn))
        if room < self._store.settings.budget and any(rule["id"] not in self._told for rule in new):
            self._version = None
            self._save(held_back)
        else:
            self._save(rule["id"] for rule in meant)
        return preamble.joined(text, withdrawn)

    def _send(self, rules: Sequence[Rule], scores: Mapping[str, float], room: int, taken: int = 0) -> str:
        budget = min(self._store.settings.budget, room) - taken
        briefing = fit(self._store, self._audience, rules, budget, lambda: scores)
        briefing.note_sent(self._store)
        self._told.update(_wordings(briefing.rules))
        self._unsure.update(_wordings(briefing.rules))
        return briefing.text if briefing.rules else ""

    def _withdraw(self, meant: Sequence[Rule]) -> str:
        self._told.update(self._late.take(lambda key, wording: not self._stands(key, wording)))
        outdated = [key for key, wording in self._told.items() if not self._stands(key, wording)]
        gone = {key: self._told.pop(key) for key in outdated[:_MOST_WITHDRAWN_AT_ONCE]}
        if len(gone) < len(outdated):
            self._version = None
        self._unsure.update(gone)
        still_said = {rule["correction"] for rule in meant}
        return preamble.withdrawn(wording for wording in gone.values() if wording not in still_said)

    def _doubt(self) -> None:
        """Whatever came in mid-conversation may be gone, so it is sent, or withdrawn, again."""
        for key, wording in {**self._unsure, **self._late.take(self._stands)}.items():
            if self._stands(key, wording):
                self._told.pop(key, None)
            else:
                self._told[key] = wording

    def _told_to_others(self) -> dict[str, str]:
        """The host does not say which session a copy is of, so it may have what any here was told."""
        layout = self._store.layout
        here = []
        for name in files.listing(layout.sessions):
            other = Session(layout, name)
            state = _STATE.get(other)
            if state and state.project == self._project:
                here.append((state.started, other))
        told: dict[str, str] = {}
        for _, other in sorted(here, key=lambda found: -found[0]):
            had = {**rules_told(other), **LateRules(other).told()}
            told.update((key, wording) for key, wording in had.items() if not self._stands(key, wording))
        return told

    def _stands(self, rule_id: str, wording: str) -> bool:
        rule = self._index.rule(rule_id)
        return rule is not None and rule["correction"] == wording and self._audience.is_addressed(rule)

    def _meant(self, rules: Iterable[Rule]) -> list[Rule]:
        return [rule for rule in self._audience.select(rules, self._store.now()) if not rule["paths"]]

    def _recall(self) -> set[str]:
        """Returns the ids of the rules that were left out."""
        known = _TOLD.get(self._session) or _Told()
        self._told = dict(known.told)
        self._unsure = dict(known.unsure)
        return set(known.left_out.split())

    def _save(self, meant_ids: Iterable[str]) -> None:
        left_out = " ".join(key for key in meant_ids if key not in self._told)
        _TOLD.set(self._session, _Told(self._told, self._unsure, left_out))
        _STATE.set(self._session, _State(self._version, self._project, self._started, bool(left_out)))


def _wordings(rules: Iterable[Rule]) -> dict[str, str]:
    return {rule["id"]: rule["correction"] for rule in rules}


def _size(section: str) -> int:
    """Counts the line break that joins it to the text before."""
    return preamble.size(section) + 1 if section else 0
