"""Runs any number of guards over past sessions, in one pass, to learn what each would have stopped."""

from __future__ import annotations

import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..capture.own_words import own_words
from ..deliver.audience import Audience, detect_agent_type, subagent_names
from ..deliver.preamble import split
from ..guard import asked
from ..guard.kinds import COMMAND, EDIT, TOOL
from ..guard.progress import MemoryNotes, apply_result, take_awaited
from ..guard.watch import Entry, Roster, Watch
from ..project import Project
from ..review.wording import where, who
from ..store.lifecycle import as_rule
from ..store.records import MAIN, Record, Rule, agent_key, changed, clipped
from ..store.scope import holds_in
from ..store.settings import Settings
from ..store.store import Store
from ..text.display import counted, shorten
from ..text.times import to_date
from .past import History, HistoryError, PastCall, Prompt, Step

_SECONDS, _SECONDS_IF_SLOW = 5, 45
_EXAMPLES_KEPT, _EXAMPLES_SHOWN = 100, 5
_EXAMPLE_CHARACTERS = 600


class Hit(NamedTuple):
    at: float
    example: str


@dataclass
class Findings:
    """What one guard would have stopped."""

    times: list[float] = field(default_factory=list)
    unchecked: int = 0
    _newest: list[Hit] = field(default_factory=list)

    def add(self, at: float, example: str) -> None:
        self.times.append(at)
        keep = heapq.heappush if len(self._newest) < _EXAMPLES_KEPT else heapq.heappushpop
        keep(self._newest, Hit(at, example[:_EXAMPLE_CHARACTERS]))

    def newest(self) -> list[Hit]:
        """Redacted, and fit for one line."""
        return [Hit(at, shorten(clipped(example))) for at, example in sorted(self._newest, reverse=True)]


class _Caller(NamedTuple):
    """`names` is None for a subagent of which nothing is known."""

    names: tuple[str, ...] | None
    project: Project | None


class Replay:
    """`findings[rule id]` has an item for each of the rule's guards, and `broken` counts by rule id.

    A call or turn that breaks two guards of a rule breaks it once.
    Steps before `since` are followed, but not counted.
    """

    def __init__(self, settings: Settings, records: Iterable[Record], since: float = 0) -> None:
        self._settings = settings
        self._since = since
        rules = [as_rule(changed(r, guards=[{"level": "ask", **g} for g in r["guards"]])) for r in records]
        self._roster = Roster(rules)
        self._phrases = asked.phrases_of(rules)
        self._seen: set[int] = set()  # A resumed or forked session holds copies.
        self._callers: dict[object, _Caller] = {}
        self._projects: dict[object, Project | None] = {}
        self._meant: dict[tuple[_Caller, str], bool] = {}
        self._places: dict[object, bool] = {}
        self._tally: Counter[tuple[_Caller, str]] = Counter()
        self.findings = {rule["id"]: [Findings() for _ in rule["guards"]] for rule in rules}
        self.broken: Counter[str] = Counter()

    def cover(
        self, history: History, seconds: float = float("inf"), watch: Callable[[int, int], None] | None = None
    ) -> str:
        """Replays as much as time allows, the newest sessions first, and says how much that was."""
        try:
            transcripts = [each for each in history.transcripts() if each.changed_at >= self._since]
        except HistoryError as error:
            return f"not {history.title} ({str(error).rstrip('.')})"
        deadline = time.monotonic() + seconds
        finished, shortfall = 0, "the newest first"
        for done, transcript in enumerate(transcripts):
            if watch:
                watch(done, len(transcripts))
            try:
                finished += self._session(transcript.steps(), deadline)
            except HistoryError as error:
                shortfall = str(error).rstrip(".")
            if time.monotonic() > deadline:
                break
        total = counted(len(transcripts), f"{history.title} transcript")
        return total if finished == len(transcripts) else f"{finished} of {total} ({shortfall})"

    def checked(self, entry: Entry) -> int:
        """How many past calls or turns the guard could have concerned."""
        counts = self._tally.items()
        return sum(
            n for (caller, noun), n in counts if noun == noun_of(entry) and _is_meant(caller, entry.rule)
        )

    @property
    def entries(self) -> list[Entry]:
        return self._roster.entries

    def _session(self, steps: Iterator[Step | None], deadline: float) -> bool:
        notes = MemoryNotes()
        watch = Watch(self._roster, notes)
        for step in steps:
            if isinstance(step, PastCall) and self._has_rules(step.project):
                self._call(step, watch, notes)
            elif isinstance(step, Prompt) and self._phrases and (words := own_words(step.text)):
                asked.hear(notes, words, self._phrases)
            if time.monotonic() > deadline:
                return False
        return True

    def _has_rules(self, project: Project | None) -> bool:
        """Most of a history is in other projects than a rule's."""
        key = project and project.checkout
        if key not in self._places:
            self._places[key] = any(holds_in(entry.rule, project) for entry in self.entries)
        return self._places[key]

    def _call(self, past: PastCall, watch: Watch, notes: MemoryNotes) -> None:
        call, caller = past.call, self._caller(past)
        call.is_past, call.launchers = True, self._settings.launchers

        def is_meant(rule: Rule) -> bool:
            if (caller, rule["id"]) not in self._meant:
                self._meant[caller, rule["id"]] = _is_meant(caller, rule)
            return self._meant[caller, rule["id"]]

        if call.reply:
            hits = watch.shortfalls(call, is_meant, lambda editor: not past.actor or editor == past.actor)
            watch.close_turn(lambda editor: not past.actor or editor == past.actor)
            if self._phrases and not past.actor:
                asked.hear_offer(notes, call.reply, self._phrases)
        else:
            hits = watch.check(call, is_meant, agent=past.actor)
            if awaited := take_awaited(notes, ""):
                apply_result(notes, awaited, past.outcome, past.output)
        if past.at >= self._since and hash(past.key) not in self._seen:
            self._seen.add(hash(past.key))
            self._tally.update((caller, noun) for noun in _nouns_of(past))
            self.broken.update({entry.rule["id"] for entry in hits})
            for entry in hits:
                self._findings(entry).add(past.at, call.summary())
            for entry, _ in watch.unchecked:
                self._findings(entry).unchecked += is_meant(entry.rule)
        watch.unchecked.clear()

    def _findings(self, entry: Entry) -> Findings:
        return self.findings[entry.rule["id"]][entry.number]

    def _caller(self, past: PastCall) -> _Caller:
        key = (*past.agents, hash(past.task), past.project and past.project.checkout)
        if key not in self._callers:
            names: list[str] | None = [MAIN, *past.agents]
            if past.task is not None:
                detected = detect_agent_type(split(past.task)[1], self._settings.agent_types)
                is_known = past.agents or past.task
                names = subagent_names(self._settings, past.agents, detected) if is_known else None
            project = self._projects.setdefault(key[-1], past.project)  # Each transcript has its own copy.
            self._callers[key] = _Caller(None if names is None else tuple(names), project)
        return self._callers[key]


def _is_meant(caller: _Caller, rule: Rule) -> bool:
    if caller.names is None:  # It may have been this one.
        return agent_key(rule["agent"]) != MAIN and holds_in(rule, caller.project)
    return Audience(caller.names, caller.project).is_meant(rule)


def noun_of(entry: Entry) -> str:
    """A guard on a path also watches the shell."""
    is_on_path = entry.kind is EDIT and not entry.guard.get("text") and not entry.guard.get("regex")
    return TOOL.noun if is_on_path else entry.kind.noun


def _nouns_of(past: PastCall) -> list[str]:
    call = past.call
    nouns = {COMMAND.noun: call.command, EDIT.noun: call.edits, TOOL.noun: call.tool, "turn": call.reply}
    return [noun for noun, applies in nouns.items() if applies]


def describe_replay(store: Store, histories: Sequence[History], record: Record, guards: Any) -> str:
    """A few lines on one guard or a list. History that is missing or damaged is left out, and no error."""
    replay = Replay(
        store.settings, [changed(record, guards=guards if isinstance(guards, list) else [guards])]
    )
    quick = ("unknown", *(history.channel for history in histories if not history.is_slow))
    covered = []
    for history in histories:
        if (
            history.is_slow
            and record["session_channel"] in quick
            and any(map(replay.checked, replay.entries))
        ):
            covered.append(f"not {history.title}, whose history is slow to read")
        else:
            covered.append(replay.cover(history, _SECONDS_IF_SLOW if history.is_slow else _SECONDS))
    lines = [line for entry in replay.entries for line in _outcome(replay, entry)]
    return "\n".join([*lines, f"Covered: {'; '.join(covered)}."])


def _outcome(replay: Replay, entry: Entry) -> Iterator[str]:
    findings, noun = replay.findings[entry.rule["id"]][entry.number], noun_of(entry)
    audience = f"by {who(entry.rule)}, {where(entry.rule)}"
    subject = f"Guard {entry.number + 1}" if replay.entries[1:] else "It"
    if checked := max(replay.checked(entry), len(findings.times)):
        share = f"{len(findings.times)} of {counted(checked, f'past {noun}')}"
        yield f"{subject} would have stopped {share} ({audience})."
    else:
        yield f"No past {noun}s to replay {subject.lower()} on ({audience})."
    times: dict[str, list[float]] = {}
    for at, example in findings.newest():
        times.setdefault(example, []).append(at)
    for example, moments in list(times.items())[:_EXAMPLES_SHOWN]:
        yield f"- {to_date(moments[0])}: {example}" + (f" ({len(moments)} times)" if moments[1:] else "")
    if findings.unchecked:
        yield f"{counted(findings.unchecked, 'call')} could not be checked, and would have gone through."
