"""A main agent that keeps its context between prompts: briefed once, then told only what is new."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ..model.record import Rule
    from ..store.index import Index
    from ..store.sessions import Session
    from ..store.store import Store
    from .audience import Audience

# Two notes, so that an ordinary prompt reads only the short one.
_STATE = "main"
_RULES = "main-rules"
_MOST_SENT_FOR_RELEVANCE = 3
_MOST_WITHDRAWN_NAMED = 20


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
        self._seen = [index.version, audience.project.path if audience.project else None]
        self._told: dict[str, str] = {}  # id -> the wording that the agent has

    def start(self, prompt: str = "", *, remembers: bool = False) -> str:
        """All its rules. If it `remembers` an earlier briefing, also what was withdrawn since."""
        from .briefing import brief
        from .preamble import joined

        meant, withdrawn = self._meant(self._index.rules()), ""
        if remembers and (known := self._session.get(_RULES)):
            self._told = known["told"]
            withdrawn = self._withdraw(meant)
        # At a prompt, the agent still has the user's own words, and needs no quotation of them.
        session = None if prompt else self._session
        briefing = brief(self._store, self._index, self._audience, prompt, session, taken=len(withdrawn))
        briefing.count(self._store)
        self._note_told([*briefing.rules, *filter(self._audience.has_from_file, meant)])
        self._save(self._store.now(), (rule["id"] for rule in meant))
        return joined(briefing.text, withdrawn)

    def catch_up(self, prompt: str) -> str:
        """What was approved or withdrawn since, and the left-out rules that bear on this prompt."""
        state, search, bearing = self._session.get(_STATE), None, {}
        if state and state["left_out"] and prompt:
            from ..match.relevance import BEARS_ON
            from ..match.rule_search import Search

            search = Search(self._store.layout, self._index)
            bearing = search.scores(prompt, at_least=BEARS_ON)
        if state and state["seen"] == self._seen and not bearing:
            return ""
        known = self._session.get(_RULES)
        if not state or not known:
            return self.start(prompt)
        self._told, left_out = known["told"], set(known["left_out"].split())
        wanted = sorted(left_out & bearing.keys(), key=bearing.__getitem__)[-_MOST_SENT_FOR_RELEVANCE:]
        if state["seen"] != self._seen:
            return self._send_changes(left_out.difference(wanted), bearing, state["started"])
        if not search or not wanted:
            return ""
        text = self._send(self._meant(filter(None, map(search.rule, wanted))), bearing)
        self._save(state["started"], left_out)
        return text

    def _send_changes(self, held_back: set[str], scores: Mapping[str, float], started: float) -> str:
        from .preamble import joined

        meant = self._meant(self._index.rules())
        withdrawn = self._withdraw(meant)
        new = [rule for rule in meant if rule["id"] not in self._told and rule["id"] not in held_back]
        text = self._send(new, scores, taken=len(withdrawn))
        self._save(started, (rule["id"] for rule in meant))
        return joined(text, withdrawn)

    def _withdraw(self, meant: Sequence[Rule]) -> str:
        from ..text.display import ERASED, shorten
        from .preamble import withdrawn

        outdated = [key for key, wording in self._told.items() if not self._stands(key, wording)]
        unspoken = {ERASED, *(rule["correction"] for rule in meant)}
        gone = [wording for wording in map(self._told.pop, outdated) if wording not in unspoken]
        return withdrawn(shorten(wording) for wording in gone[:_MOST_WITHDRAWN_NAMED])

    def _send(self, rules: Sequence[Rule], scores: Mapping[str, float], taken: int = 0) -> str:
        from .briefing import fit

        briefing = fit(
            self._store, self._audience, rules, self._store.settings.budget - taken, lambda: scores
        )
        briefing.count(self._store)
        self._note_told(briefing.rules)
        return briefing.text if briefing.rules else ""

    def _stands(self, rule_id: str, wording: str) -> bool:
        rule = self._index.rule(rule_id)
        return rule is not None and rule["correction"] == wording and self._audience.is_addressed(rule)

    def _meant(self, rules: Iterable[Rule]) -> list[Rule]:
        return self._audience.select(rules, self._store.now())

    def _note_told(self, rules: Iterable[Rule]) -> None:
        self._told.update((rule["id"], rule["correction"]) for rule in rules)

    def _save(self, started: float, meant_ids: Iterable[str]) -> None:
        left_out = " ".join(key for key in meant_ids if key not in self._told)
        self._session.set(_RULES, {"told": self._told, "left_out": left_out})
        self._session.set(_STATE, {"seen": self._seen, "started": started, "left_out": bool(left_out)})
