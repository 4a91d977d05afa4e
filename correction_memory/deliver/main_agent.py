"""A main agent that keeps its context between prompts: briefed once, then told only what is new."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..match.relevance import BEARS_ON, Search
from ..store.index import Index
from ..store.records import MAIN, Rule
from ..store.sessions import Session
from ..store.store import Store
from ..text import files
from . import preamble
from .audience import Audience
from .briefing import brief, fit

_PREFIX = "path-"

# Two notes, so that an ordinary prompt reads only the short one.
_STATE = "main"
_RULES = "main-rules"
_MOST_SENT_FOR_RELEVANCE = 3
_MOST_WITHDRAWN_AT_ONCE = 20
_ROOM_FOR_WITHDRAWALS = 2500


class PathRules:
    def __init__(self, session: Session, reader: str = MAIN) -> None:
        """`reader` tells apart the contexts that share a session."""
        self._session = session
        self._prefix = f"{_PREFIX}{reader}-"

    def claim(self, rule: Rule) -> bool:
        """True for the first call that meets the rule in this wording."""
        name, note = self._prefix + rule["id"], {rule["id"]: rule["correction"]}
        is_new = self._session.claim(name) or self._session.get(name) not in (None, note)
        if is_new:
            self._session.set(name, note)
        return is_new

    def release(self, rule_id: str) -> None:
        self._session.take(self._prefix + rule_id)

    def told(self) -> dict[str, str]:
        """Id and wording of each."""
        notes = filter(None, map(self._session.get, self._session.names(self._prefix)))
        return {key: wording for note in notes for key, wording in note.items()}

    def take_outdated(self, stands: Callable[[str, str], bool]) -> dict[str, str]:
        outdated = {key: wording for key, wording in self.told().items() if not stands(key, wording)}
        for key in outdated:
            self.release(key)
        return outdated

    def forget_standing(self, stands: Callable[[str, str], bool]) -> None:
        self.take_outdated(lambda key, wording: not stands(key, wording))

    def forget_all(self) -> None:
        """Every reader's, since a host may not say whose context it has compacted."""
        for name in self._session.names(_PREFIX):
            self._session.take(name)


def started_at(session: Session) -> float | None:
    """When the host last read its instruction files."""
    state = session.get(_STATE)
    return float(state["started"]) if state else None


class MainAgent:
    def __init__(self, store: Store, index: Index, session: Session, audience: Audience) -> None:
        self._store = store
        self._index = index
        self._session = session
        self._audience = audience
        self._seen: list[object] = [index.version, audience.project.path if audience.project else None]
        self._started = store.now()
        self._told: dict[str, str] = {}  # id -> the wording that the agent has
        self._unsure: dict[str, str] = {}  # What was sent or withdrawn in mid-conversation.

    def start(self, *, remembers: bool = False, is_copy: bool = False) -> str:
        """All its rules. If it `remembers` an earlier briefing, also what was withdrawn since."""

        if not remembers:
            PathRules(self._session).forget_all()
        elif is_copy:
            self._told = self._told_to_others()
        else:
            self._recall()
        meant, earlier = self._meant(self._index.rules()), set(self._told)
        withdrawn = self._withdraw(meant)
        taken = preamble.size(withdrawn) + bool(withdrawn)
        briefing = brief(self._store, self._index, self._audience, "", self._session, taken=taken)
        briefing.count(self._store)
        self._told.update(_wordings([*briefing.rules, *filter(self._audience.has_already, meant)]))
        if remembers:
            self._unsure.update(_wordings(rule for rule in briefing.rules if rule["id"] not in earlier))
        self._save(rule["id"] for rule in meant)
        return preamble.joined(briefing.text, withdrawn)

    def catch_up(self, prompt: str, room: int, *, rewound: bool = False) -> str:
        """What was approved or withdrawn since, and the left-out rules that bear on this prompt."""
        state, search, bearing = self._session.get(_STATE), None, {}
        if prompt and (not state or state["left_out"]):
            search = Search(self._store.layout, self._index)
            bearing = search.scores(prompt, at_least=BEARS_ON)
        has_changed = rewound or not state or state["seen"] != self._seen
        if not has_changed and not bearing:
            return ""
        left_out = self._recall()
        if state:
            self._started = state["started"]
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
            self._leave_unfinished()
            self._save(held_back)
            return ""
        meant = self._meant(self._index.rules())
        withdrawn = self._withdraw(meant)
        new = [rule for rule in meant if rule["id"] not in self._told and rule["id"] not in held_back]
        self._told.update(
            _wordings(r for r in new if r["written_in"] and self._audience.has_from_file(r, self._started))
        )
        new = [rule for rule in new if rule["id"] not in self._told]
        text = self._send(new, scores, room, taken=preamble.size(withdrawn) + bool(withdrawn))
        if room < self._store.settings.budget and any(rule["id"] not in self._told for rule in new):
            self._leave_unfinished()
            self._save(held_back)
        else:
            self._save(rule["id"] for rule in meant)
        return preamble.joined(text, withdrawn)

    def _send(self, rules: Sequence[Rule], scores: Mapping[str, float], room: int, taken: int = 0) -> str:

        budget = min(self._store.settings.budget, room) - taken
        briefing = fit(self._store, self._audience, rules, budget, lambda: scores)
        briefing.count(self._store)
        self._told.update(_wordings(briefing.rules))
        self._unsure.update(_wordings(briefing.rules))
        return briefing.text if briefing.rules else ""

    def _withdraw(self, meant: Sequence[Rule]) -> str:

        self._told.update(PathRules(self._session).take_outdated(self._stands))
        outdated = [key for key, wording in self._told.items() if not self._stands(key, wording)]
        gone = {key: self._told.pop(key) for key in outdated[:_MOST_WITHDRAWN_AT_ONCE]}
        if len(gone) < len(outdated):
            self._leave_unfinished()
        self._unsure.update(gone)
        still_said = {rule["correction"] for rule in meant}
        return preamble.withdrawn(wording for wording in gone.values() if wording not in still_said)

    def _doubt(self) -> None:
        """Whatever came in mid-conversation may be gone, so it is sent, or withdrawn, again."""

        for key, wording in self._unsure.items():
            if self._stands(key, wording):
                self._told.pop(key, None)
            else:
                self._told[key] = wording
        PathRules(self._session).forget_standing(self._stands)

    def _told_to_others(self) -> dict[str, str]:
        """The host does not say which session a copy is of, so it may have what any here was told."""

        layout = self._store.layout
        told: dict[str, str] = {}
        others = (Session(layout, name) for name in files.listing(layout.sessions))
        here = [(s["started"], o) for o in others if (s := o.get(_STATE)) and s["seen"][1] == self._seen[1]]
        for _, other in sorted(here, key=lambda found: -found[0]):
            had = {**(other.get(_RULES) or {}).get("told", {}), **PathRules(other).told()}
            told.update((key, text) for key, text in had.items() if not self._stands(key, text))
        return told

    def _stands(self, rule_id: str, wording: str) -> bool:
        rule = self._index.rule(rule_id)
        return rule is not None and rule["correction"] == wording and self._audience.is_addressed(rule)

    def _meant(self, rules: Iterable[Rule]) -> list[Rule]:
        return [rule for rule in self._audience.select(rules, self._store.now()) if not rule["paths"]]

    def _recall(self) -> set[str]:
        """Returns the ids of the rules that were left out."""
        known = self._session.get(_RULES) or {}
        self._told, self._unsure = known.get("told", {}), known.get("unsure", {})
        return set(known.get("left_out", "").split())

    def _leave_unfinished(self) -> None:
        """This reply cannot hold it all, so the next prompt looks for changes again."""
        self._seen[0] = None

    def _save(self, meant_ids: Iterable[str]) -> None:
        left_out = " ".join(key for key in meant_ids if key not in self._told)
        self._session.set(_RULES, {"told": self._told, "unsure": self._unsure, "left_out": left_out})
        self._session.set(_STATE, {"seen": self._seen, "started": self._started, "left_out": bool(left_out)})


def _wordings(rules: Iterable[Rule]) -> dict[str, str]:
    return {rule["id"]: rule["correction"] for rule in rules}
