"""Everything that one agent is told as it starts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..guard import HOW_A_RUN_COUNTS, is_on, required_by
from ..match.relevance import Search
from ..store import evidence
from ..store.index import Index
from ..store.records import Rule
from ..store.sessions import NOTED, Session
from ..store.store import Store
from ..text.display import inert, one_line
from ..text.terms import normalise
from ..text.times import DAY, to_iso
from . import preamble
from .audience import Audience

# Added to a rule's relevance, which is 0.45 or more for a rule that plainly bears on the task.
_PINNED = 0.35
_SAID_AGAIN = 0.35  # It fades as the repeat grows older.
_EACH_DOUBLING_OF_REPEATS = 0.04
_JUST_SAID = 0.012
_MISSES_BEFORE_FULL = 20
_SHORTEST_LINE = len("- Use uv\n")

_SCORES_KEPT = 200


def choose(
    name: str, rules: Sequence[Rule], budget: int, now: float, relevance: Callable[[], Mapping[str, float]]
) -> tuple[list[Rule], int]:
    """Returns the whole rules that fit one to a line, newest first, and the number left out.

    `relevance` scores rules by id, and is called only if there is a choice to make.
    """
    room = budget - preamble.size(preamble.opening(name) + "\n")
    newest_first = sorted(rules, key=_newness)[::-1]
    may_fit = len(rules) * _SHORTEST_LINE < room
    chosen, left_out = _fill(newest_first if may_fit else [], room, misses_allowed=0)
    if left_out or not may_fit:
        scores = relevance()
        best_first = sorted(
            newest_first, key=lambda r: scores.get(r["id"], 0.0) + _standing(r, now), reverse=True
        )
        room -= len(preamble.left_out_note(len(rules)))
        chosen, left_out = _fill(best_first, room, _MISSES_BEFORE_FULL)
    return [rule for rule in newest_first if rule["id"] in chosen], left_out


def _newness(rule: Rule) -> str:
    """A rule that had to be said again counts as new from then, and so moves to the head."""
    return to_iso(rule["said"]) if rule["count"] > 1 else rule["ts"]


def _standing(rule: Rule, now: float) -> float:
    recency = 1 / (1 + max(0.0, now - rule["said"]) / (30 * DAY))
    standing = _JUST_SAID * recency
    if rule["pinned"]:
        standing += _PINNED
    if rule["count"] > 1:
        standing += _SAID_AGAIN * recency + _EACH_DOUBLING_OF_REPEATS * math.log2(min(rule["count"], 16))
    return standing


def _fill(rules: Sequence[Rule], room: int, misses_allowed: int) -> tuple[set[str], int]:
    chosen: set[str] = set()
    wordings: set[str] = set()
    duplicates = 0
    misses = 0
    for rule in rules:
        size = preamble.size(preamble.line(rule))
        wording = normalise(rule["correction"]) + " ".join(rule["paths"])
        if wording in wordings:
            duplicates += 1
        elif size <= room:
            chosen.add(rule["id"])
            wordings.add(wording)
            room -= size
        elif (misses := misses + 1) > misses_allowed:
            break
    return chosen, len(rules) - len(chosen) - duplicates


class Briefing(NamedTuple):
    text: str
    rules: Sequence[Rule]
    left_out: int

    def note_sent(self, store: Store) -> None:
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
    relevance = relevance or partial(_scores, store, index, task)
    briefing = fit(store, audience, audience.qualified(rules), budget, relevance)
    return briefing._replace(text=preamble.joined(briefing.text, said))


def fit(
    store: Store,
    audience: Audience,
    rules: Sequence[Rule],
    budget: int,
    relevance: Callable[[], Mapping[str, float]],
) -> Briefing:
    name = audience.heading(rules)
    budget -= len(_note_on_runs(rules))
    chosen, left_out = choose(name, rules, budget, store.now(), relevance)
    text = preamble.render(name, chosen, left_out, budget)
    return Briefing(text + _note_on_runs(chosen), chosen, left_out)


def _note_on_runs(rules: Sequence[Rule]) -> str:
    guards = (guard for rule in rules for guard in rule["guards"] if is_on(guard))
    has_run = any(map(required_by, guards))
    return f"\n{HOW_A_RUN_COUNTS}\n" if has_run else ""


def _scores(store: Store, index: Index, task: str) -> dict[str, float]:
    return Search(store.layout, index).scores(task) if task else {}


def best_scores(store: Store, task: str) -> dict[str, float]:
    """Returns few enough scores to note for a later hook that is not shown the task."""
    scores = sorted(_scores(store, store.index(), task).items(), key=lambda item: -item[1])
    return dict(scores[:_SCORES_KEPT])


def carried_by(carried: str, index: Index) -> list[Rule]:
    """Returns the rules that need not be sent with a task that came with this preamble."""
    quoted = [r for r in index.unreviewed().values() if preamble.quotation(r["correction"]) in carried]
    if preamble.is_full(carried):  # A second would double the budget.
        return [*quoted, *index.rules()]
    found = preamble.wordings_in(carried)
    return quoted + [r for r in index.rules() if found & {inert(r["correction"]), one_line(r["correction"])}]


def _unreviewed(store: Store, index: Index, audience: Audience, session: Session) -> list[Rule]:
    """Returns what the user has said in this session, newest first, within a fifth of the budget."""
    noted = {note.id: note.words for note in NOTED.added(session)[::-1] if note.is_typed}
    pending = index.unreviewed() if noted else {}
    chosen: list[Rule] = []
    for rule in (pending[key] for key in noted if key in pending):
        if words := noted[rule["id"]]:  # The record has the listener's words, which the user did not say.
            rule = {**rule, "correction": words, "issue": ""}
        if rule["until"] > store.now() and audience.is_meant(rule):
            if len(preamble.unreviewed([*chosen, rule])) <= store.settings.budget // 5:
                chosen.append(rule)
    return chosen
