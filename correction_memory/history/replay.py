"""Runs any number of guards over past sessions, in one pass, to learn what each would have stopped."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..ask import is_ignored
from ..deliver.audience import Audience, detect_agent_type, subagent_names
from ..deliver.preamble import split
from ..guard.asked import names_all, waives
from ..guard.call import Edit
from ..guard.check import Entry
from ..guard.kinds import COMMAND, EDIT, JUDGE, TOOL, bans_text, occurrences
from ..guard.places import Match, Places
from ..guard.progress import MemorySession
from ..guard.runs import listed
from ..guard.shell.invocation import Invocation
from ..guard.shell.scripts import resolve_runs
from ..guard.shell.walk import trace
from ..guard.verdict import Hit as Objection
from ..guard.watch import Actor, Watch, entries_of
from ..project import Project
from ..review.wording import where, who
from ..store.lifecycle import as_rule
from ..store.records import MAIN, Record, Rule, agent_key, changed, clipped
from ..store.scope import holds_in
from ..store.settings import Settings
from ..store.store import Store
from ..text.display import counted, shorten
from ..text.own_words import request_words
from ..text.redact import redact
from ..text.times import to_date
from ..workspace import home_folder
from .past import History, HistoryError, LateResult, PastCall, Prompt, Step, Transcript, UnseenWork

_SECONDS = 5
_SECONDS_IF_SLOW = 45
_EXAMPLES_SHOWN = 5
_LONGEST_SUMMARY = 600
_LONGEST_LEAD_IN = 50
_MOST_MENTIONS = 1000
_MARGIN = 1000
_ALLOW = r"\s*[/$](?:correction-memory:)?allow(?:\s(.*)|$)"


class Hit(NamedTuple):
    """A past call or turn that a guard objects to. `guard` is the guard's place among its rule's."""

    rule_id: str
    guard: int
    key: str
    at: float
    history: History
    session: str
    project: Project | None
    summary: str  # It is not yet redacted.
    advice: str
    act: str  # The summary, or words that show better what the guard objects to.
    branch: str  # It is empty if that is not known.
    unloaded: str  # As in `PastCall`.
    is_certain: bool  # Otherwise it may have been skipped, or the user may have asked for it.
    noun: str  # "call" or "turn".


class Mention(NamedTuple):
    """A message with a word of some `unless_asked`. It may have lifted a rule for later sessions too."""

    session: str
    at: float
    project: Project | None
    words: str  # They are not yet redacted.


class _Leave:
    """What the user let through in a session, by `/allow` or in a dialog. A call is known by its summary."""

    def __init__(self) -> None:
        self._stopped: tuple[str, list[Entry]] | None = None
        self._once: set[str] = set()
        self._always: set[str] = set()
        self._lifted: set[Entry] = set()

    def hear(self, text: str) -> None:
        if not self._stopped or not (typed := re.match(_ALLOW, text)):
            return
        summary, entries = self._stopped
        words = (typed[1] or "").lower()
        (self._always if "always" in words or "forever" in words else self._once).add(summary)
        if "session" in words:
            self._lifted.update(entries)

    def unallowed(self, past: PastCall, objections: list[Objection]) -> list[Objection]:
        """Returns the sure objections to a call that took place without the user's leave."""
        summary = past.call.summary()
        if objections and (past.had_dialog or not _took_place(past)):
            self._stopped = summary, [each.entry for each in objections]
            return []
        if summary in self._once or summary in self._always:
            self._once.discard(summary)
            return []
        return [each for each in objections if each.is_sure and each.entry not in self._lifted]


class Replay:
    """After `hits` has run out, `covered` says how much was read, and `sessions` how many had the rules.

    Steps before `since` are followed, but not counted. No model is asked.
    """

    def __init__(self, settings: Settings, records: Iterable[Record], since: float = 0) -> None:
        rules = [as_rule(changed(r, guards=[{"level": "ask", **g} for g in r["guards"]])) for r in records]
        self.entries = [entry for entry in entries_of(rules)[0] if entry.kind is not JUDGE]
        self.covered = ""
        self.sessions = 0
        self.elsewhere = 0  # The sessions whose calls were all out of every rule's reach.
        self.unchecked: Counter[Entry] = Counter()
        self.mentions: dict[str, Mention] = {}  # By the message's key.
        self._settings = settings
        self._since = since
        self._places = Places(home_folder(), None)
        self._folders = {os.path.basename(rule["project"]) for rule in rules if rule["project"]}
        self._seen: set[int] = set()  # A resumed or forked session holds copies.
        self._names: dict[object, tuple[str, ...] | None] = {}
        self._projects: dict[str | None, tuple[Project | None, bool]] = {}
        self._tally: Counter[tuple[tuple[str, ...] | None, Project | None, str]] = Counter()

    def hits(
        self,
        history: History,
        seconds: float = float("inf"),
        watch: Callable[[int, int], None] | None = None,
        *,
        sure_only: bool = True,
    ) -> Iterator[Hit]:
        """Replays as much as time allows, the newest sessions first.

        `sure_only` leaves out a call that did not run, was allowed, or whose required run may have passed.
        """
        try:
            transcripts = [each for each in history.transcripts() if each.changed_at >= self._since]
        except HistoryError as error:
            self.covered = f"not {history.title} ({str(error).rstrip('.')})"
            return
        deadline = time.monotonic() + seconds
        finished = 0
        shortfall = "the newest first"
        for done, transcript in enumerate(transcripts):
            if watch:
                watch(done, len(transcripts))
            try:
                yield from self._session(history, transcript, deadline, sure_only)
            except HistoryError as error:
                shortfall = str(error).rstrip(".")
                continue
            if time.monotonic() > deadline:
                break
            finished += 1
        total = counted(len(transcripts), f"{history.title} transcript")
        self.covered = total if finished == len(transcripts) else f"{finished} of {total} ({shortfall})"

    def checked(self, entry: Entry) -> int:
        """Returns how many past calls or turns the guard could have concerned."""
        return sum(
            count
            for (names, project, noun), count in self._tally.items()
            if noun == _noun_of(entry) and _is_addressed(names, entry.rule) and holds_in(entry.rule, project)
        )

    def _session(
        self, history: History, transcript: Transcript, deadline: float, sure_only: bool
    ) -> Iterator[Hit]:
        self._places.move_to(None)
        watch = Watch(self.entries, MemorySession(), self._places, is_past=True)
        leave = _Leave()
        has_rules = has_calls = False
        for step in transcript.steps():
            if time.monotonic() > deadline:
                break
            if isinstance(step, Prompt) and watch.conversation.phrases:
                self._note_mention(step, transcript.name, watch.conversation.phrases)
            if not isinstance(step, PastCall):
                _follow(step, watch, leave)
                continue
            has_calls = True
            project, is_ruled = self._project(step.project)
            if not is_ruled and not has_rules and not self._names_a_project(step):
                continue
            has_rules = True
            self._places.move_to(project)
            names = self._names_of(step)
            objections = self._objections(step, watch, names)
            if sure_only:
                objections = leave.unallowed(step, objections)
            if step.at >= self._since and hash(step.key) not in self._seen:
                self._seen.add(hash(step.key))
                for noun in _nouns_of(step):
                    self._tally[names, project, noun] += 1
                for entry in watch.unchecked:
                    self.unchecked[entry] += 1
                for objection in {each.entry: each for each in objections}.values():
                    is_certain = _is_certain(objection, step, watch)
                    yield _hit(objection, step, history, transcript.name, is_certain=is_certain)
            watch.unchecked.clear()
        if has_rules:
            self.sessions += 1
        elif has_calls:
            self.elsewhere += 1

    def _note_mention(self, prompt: Prompt, session: str, phrases: Iterable[str]) -> None:
        if len(self.mentions) >= _MOST_MENTIONS or not (words := request_words(prompt.text)):
            return
        lowered = words.lower()
        has_phrase = any(phrase.lower().strip("/*") in lowered for phrase in phrases)
        if has_phrase and not is_ignored(self._settings, prompt.text):
            self.mentions[prompt.key] = Mention(session, prompt.at, prompt.project, words)

    def _objections(self, past: PastCall, watch: Watch, names: tuple[str, ...] | None) -> list[Objection]:
        call = past.call
        call.launchers = self._settings.launchers
        actor = Actor(lambda rule: _is_addressed(names, rule), past.actor)
        if not call.reply:
            objections = watch.check(call, actor, past.key)
            watch.finish(past.key, past.result, actor)
            return objections

        def answers_for(editor: str) -> bool:
            return not past.actor or editor == past.actor

        objections = watch.shortfalls(call, actor, answers_for)
        watch.close_turn(answers_for)
        return objections

    def _project(self, project: Project | None) -> tuple[Project | None, bool]:
        """Returns one copy of the project for all transcripts, and whether any rule holds there."""
        key = project.checkout if project else None
        if key not in self._projects:
            self._projects[key] = project, any(holds_in(entry.rule, project) for entry in self.entries)
        return self._projects[key]

    def _names_a_project(self, past: PastCall) -> bool:
        """Most of a history is in other projects, whose calls matter only if they reach into a rule's."""
        text = f"{past.call.cwd} {past.call.summary()}"
        return any(folder in text for folder in self._folders)

    def _names_of(self, past: PastCall) -> tuple[str, ...] | None:
        """Returns None for a subagent of which nothing is known."""
        if past.task is None:
            return (MAIN, *past.agents)
        key = (*past.agents, hash(past.task))
        if key not in self._names:
            detected = detect_agent_type(split(past.task)[1], self._settings.agent_types)
            names = subagent_names(self._settings, past.agents, detected)
            self._names[key] = tuple(names) if past.agents or past.task else None
        return self._names[key]


def _follow(step: Step | None, watch: Watch, leave: _Leave) -> None:
    if isinstance(step, Prompt):
        leave.hear(step.text)
        question = step.previous if step.is_answer else ""
        watch.note_message(step.text, question, is_new_turn=not step.is_mid_turn)
    elif isinstance(step, LateResult):
        watch.finish(step.handle, step.result, Actor(lambda _: True))
    elif isinstance(step, UnseenWork):
        watch.note_unseen_work(step.command)


def _took_place(past: PastCall) -> bool:
    has_failed_edit = bool(past.call.edits) and past.result.outcome == "failed"
    return bool(past.call.reply) or (past.result.has_run and not has_failed_edit)


def _hit(objection: Objection, past: PastCall, history: History, session: str, *, is_certain: bool) -> Hit:
    entry = objection.entry
    summary = past.call.summary()
    if source := next((run.source for run in objection.matches if isinstance(run, Invocation)), ""):
        start = summary.find(source.partition("\n")[0])
        if not 0 <= start <= _LONGEST_LEAD_IN:  # An example is cut short, and must still show the act.
            summary = f"...{summary[start:] if start > 0 else source}"
    summary = summary[:_LONGEST_SUMMARY]
    project = objection.place.project
    return Hit(
        entry.rule["id"],
        entry.number,
        past.key,
        past.at,
        history,
        session,
        project,
        summary,
        objection.advice,
        _act(objection, past) or summary,
        past.call.past_branch,
        past.unloaded,
        is_certain,
        "turn" if past.call.reply else "call",
    )


def _is_certain(objection: Objection, past: PastCall, watch: Watch) -> bool:
    """Only a model can tell whether a prompt really asks for a banned command, or waives a run."""
    guard = objection.entry.guard
    said = watch.conversation.messages_of_turn()
    if waives(said, resolve_runs(guard.get("first_run") or (), objection.place.root)):
        return False
    if guard.get("command") and guard.keys() <= {"level", "command", "branch", "except", "except_via"}:
        words = guard["command"].removeprefix("git ").split()
        branches = re.findall(r"[\w./-]+", guard.get("branch", ""))
        requests = [[*words, name] for name in branches] or [words]
        if any(names_all(said, request) for request in requests):
            return False
    return not objection.matches or any(_surely_ran(match, past) for match in objection.matches)


def _surely_ran(match: Match, past: PastCall) -> bool:
    """A part of a command line may have been skipped, as `b` is in `a || b`."""
    position = match.position if isinstance(match, Invocation) else match.position - 1
    if position < 0 or not past.call.command:
        return True
    return past.call.once(trace).surely_ran(position, has_failed=past.result.outcome == "failed")


def _act(objection: Objection, past: PastCall) -> str:
    """Returns what a turn changed, or the line that has the guard's text."""
    guard = objection.entry.guard
    if objection.changed:
        return f"a turn that changed {listed(objection.changed, objection.place.root)}"
    texts = {f"in {os.path.basename(m.path)}": m.new for m in objection.matches if isinstance(m, Edit)}
    texts[guard.get("command") or "text"] = past.call.command or past.call.reply
    for label, text in texts.items() if bans_text(guard) else ():
        if spans := occurrences(guard, text):
            # Half a secret is not recognised, so what surrounds the match is redacted with it.
            end = spans[0][1]
            shown = redact(text[max(0, end - _MARGIN) : end] + text[end:].partition("\n")[0][:_MARGIN])
            line = shown.rstrip().rpartition("\n")[2].strip()[:_LONGEST_SUMMARY]
            return line if line.startswith(label) else f"{label}: {line}"
    return ""


def _is_addressed(names: tuple[str, ...] | None, rule: Rule) -> bool:
    if names is None:  # It may have been this one.
        return agent_key(rule["agent"]) != MAIN
    return Audience(names, None).is_addressed(rule)


def _noun_of(entry: Entry) -> str:
    """A guard on a path also watches the shell."""
    is_on_path = entry.kind is EDIT and not entry.guard.get("text") and not entry.guard.get("regex")
    return TOOL.noun if is_on_path else entry.kind.noun


def _nouns_of(past: PastCall) -> list[str]:
    call = past.call
    nouns = {COMMAND.noun: call.command, EDIT.noun: call.edits, TOOL.noun: call.tool, "turn": call.reply}
    return [noun for noun, applies in nouns.items() if applies]


def describe_replay(store: Store, histories: Sequence[History], record: Record, guards: Any) -> str:
    """Returns a few lines on one guard or a list. History that is missing or damaged is left out."""
    replay = Replay(
        store.settings, [changed(record, guards=guards if isinstance(guards, list) else [guards])]
    )
    quick = ("unknown", *(history.channel for history in histories if not history.is_slow))
    hits: list[Hit] = []
    covered = []
    for history in histories:
        if (
            history.is_slow
            and record["session_channel"] in quick
            and any(map(replay.checked, replay.entries))
        ):
            covered.append(f"not {history.title}, whose history is slow to read")
        else:
            hits += replay.hits(history, _SECONDS_IF_SLOW if history.is_slow else _SECONDS, sure_only=False)
            covered.append(replay.covered)
    lines = [line for entry in replay.entries for line in _outcome(replay, entry, hits)]
    return "\n".join([*lines, f"Covered: {'; '.join(covered)}."])


def _outcome(replay: Replay, entry: Entry, all_hits: Sequence[Hit]) -> Iterator[str]:
    hits = sorted((hit for hit in all_hits if hit.guard == entry.number), key=lambda hit: -hit.at)
    noun = _noun_of(entry)
    audience = f"by {who(entry.rule)}, {where(entry.rule)}"
    subject = f"Guard {entry.number + 1}" if replay.entries[1:] else "It"
    if checked := max(replay.checked(entry), len(hits)):
        yield f"{subject} would have stopped {len(hits)} of {counted(checked, f'past {noun}')} ({audience})."
    else:
        yield f"No past {noun}s to replay {subject.lower()} on ({audience})."
    times: dict[str, list[float]] = {}
    for hit in hits:
        times.setdefault(hit.summary, []).append(hit.at)
    for summary, moments in list(times.items())[:_EXAMPLES_SHOWN]:
        example = f"- {to_date(moments[0])}: {shorten(clipped(summary))}"
        yield f"{example} ({len(moments)} times)" if moments[1:] else example
    if unchecked := replay.unchecked[entry]:
        yield f"{counted(unchecked, 'call')} could not be checked."
