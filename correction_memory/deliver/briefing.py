"""Everything that one agent is told as it starts."""

from __future__ import annotations

from ..store import evidence
from ..store.sessions import NOTED
from ..text.display import inert, one_line
from . import preamble
from .choose import choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ..model.record import Rule
    from ..store.index import Index
    from ..store.sessions import Session
    from ..store.store import Store
    from .audience import Audience


class Briefing:
    def __init__(self, text: str, rules: Sequence[Rule], left_out: int) -> None:
        self.text = text
        self.rules = rules
        self.left_out = left_out

    def count(self, store: Store) -> None:
        """Call once it has really been sent."""
        if self.rules:
            ids = (rule["id"] for rule in self.rules)
            evidence.note_delivery(store.layout, store.now(), ids, len(self.text))


def brief(
    store: Store,
    index: Index,
    audience: Audience,
    task: str = "",
    session: Session | None = None,
    relevance: Callable[[], Mapping[str, float]] | None = None,
    taken: int = 0,
) -> Briefing:
    """With `session`, what the user said there and has not reviewed yet comes along.

    `taken` is the part of the budget that the caller needs for text of its own.
    """
    carried, task = preamble.split(task)
    rules = [rule for rule in audience.select(index.rules(), store.now()) if not audience.has_from_file(rule)]
    if carried:
        rules = _not_carried(rules, carried)
    noted = _unreviewed(store, index, audience, session) if session else []
    said = preamble.unreviewed(
        [rule for rule in noted if preamble.quotation(rule["correction"]) not in carried]
    )
    budget = store.settings.budget - taken - (len(said) + 1 if said else 0)
    briefing = fit(store, audience, rules, budget, relevance or relevance_to(store, index, task))
    briefing.text = preamble.joined(briefing.text, said)
    return briefing


def fit(
    store: Store,
    audience: Audience,
    rules: Sequence[Rule],
    budget: int,
    relevance: Callable[[], Mapping[str, float]],
) -> Briefing:
    name = audience.heading(rules)
    chosen, left_out = choose(name, rules, budget, store.now(), relevance)
    return Briefing(preamble.render(name, chosen, left_out), chosen, left_out)


def relevance_to(store: Store, index: Index, task: str) -> Callable[[], dict[str, float]]:
    """Put off, since the search index is not needed while all rules fit."""

    def scores() -> dict[str, float]:
        from ..match.rule_search import Search

        return Search(store.layout, index).scores(task)

    return scores if task else dict


def _not_carried(rules: Sequence[Rule], carried: str) -> list[Rule]:
    if "left out to fit the budget" in carried:
        return []  # A full preamble of ours: a second would double the budget.
    lines = {one_line(line.partition("**Correction:**")[2]) for line in carried.split("\n")}
    return [
        r for r in rules if inert(r["correction"]) not in lines and one_line(r["correction"]) not in lines
    ]


def _unreviewed(store: Store, index: Index, audience: Audience, session: Session) -> list[Rule]:
    """Newest first, within a quarter of the budget."""
    noted = [note.get("id", "") for note in session.added(NOTED) if note.get("typed")]
    pending = index.unreviewed() if noted else {}
    chosen: list[Rule] = []
    for rule in (pending[key] for key in dict.fromkeys(reversed(noted)) if key in pending):
        if rule["until"] > store.now() and audience.is_meant(rule):
            if len(preamble.unreviewed([*chosen, rule])) <= store.settings.budget // 4:
                chosen.append(rule)
    return chosen
