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

_SCORES_KEPT = 200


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
    with_paths: bool = False,
) -> Briefing:
    """With `session`, what the user said there and has not reviewed yet comes along.

    `taken` is the part of the budget that the caller needs for text of its own. Rules that belong to paths
    wait for their files, unless `with_paths` says that this agent's work on files cannot be seen.
    """
    carried, task = preamble.split(task)
    if carried:
        audience.has.update(rule["id"] for rule in carried_by(carried, index))
    rules = [
        rule
        for rule in audience.select(index.rules(), store.now())
        if (with_paths or not rule["paths"]) and not audience.has_already(rule)
    ]
    noted = _unreviewed(store, index, audience, session) if session else []
    said = preamble.unreviewed([rule for rule in noted if rule["id"] not in audience.has])
    budget = store.settings.budget - taken - (preamble.size(said) + 1 if said else 0)
    relevance = relevance or relevance_to(store, index, task)
    briefing = fit(store, audience, audience.qualified(rules), budget, relevance)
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
    return Briefing(preamble.render(name, chosen, left_out, budget), chosen, left_out)


def relevance_to(store: Store, index: Index, task: str) -> Callable[[], dict[str, float]]:
    """Put off, since the search index is not needed while all rules fit."""

    def scores() -> dict[str, float]:
        from ..match.rule_search import Search

        return Search(store.layout, index).scores(task)

    return scores if task else dict


def best_scores(store: Store, task: str) -> dict[str, float]:
    """Few enough to note for a later hook that is not shown the task."""
    scores = sorted(relevance_to(store, store.index(), task)().items(), key=lambda item: -item[1])
    return dict(scores[:_SCORES_KEPT])


def carried_by(carried: str, index: Index) -> list[Rule]:
    """The rules that need not be sent with a task that came with this preamble."""
    quoted = [r for r in index.unreviewed().values() if preamble.quotation(r["correction"]) in carried]
    if preamble.is_full(carried):  # A second would double the budget.
        return [*quoted, *index.rules()]
    found = preamble.wordings_in(carried)
    return quoted + [r for r in index.rules() if found & {inert(r["correction"]), one_line(r["correction"])}]


def _unreviewed(store: Store, index: Index, audience: Audience, session: Session) -> list[Rule]:
    """Newest first, within a fifth of the budget."""
    noted = {
        note.get("id", ""): note.get("words") for note in session.added(NOTED)[::-1] if note.get("typed")
    }
    pending = index.unreviewed() if noted else {}
    chosen: list[Rule] = []
    for rule in (pending[key] for key in noted if key in pending):
        if words := noted[rule["id"]]:  # The record has the listener's words, which the user did not say.
            rule = {**rule, "correction": words, "issue": ""}
        if rule["until"] > store.now() and audience.is_meant(rule):
            if len(preamble.unreviewed([*chosen, rule])) <= store.settings.budget // 5:
                chosen.append(rule)
    return chosen
