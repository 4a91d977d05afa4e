"""Guards over one session, live or replayed: a message, a call, its result, and the end of a turn."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..store.records import Rule
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from . import hidden, worktree
from .asked import Asker, Message, Requests, asks_for, not_taken_back, waives
from .call import BrokenGuard, CallResult, Edit, GuardError, ToolCall
from .kinds import EDIT, FOLLOW_UP, JUDGE, OFF, REPLY, Match, either, kinds_for
from .places import Place, Places
from .progress import Awaited, Entry, Progress, Step, TrackedCall, settled
from .runs import Gap, admits_failure, listed
from .shell.commands import things_named
from .shell.files import hidden_writers
from .shell.invocation import Invocation
from .shell.walk import trace
from .verdict import Hit

_TURNS = "turns"  # The key of the steps that end the main agent's turns.


class Actor(NamedTuple):
    """An agent of the session. `key` tells it from the others, and is empty for the main one."""

    is_addressed: Callable[[Rule], bool]
    key: str = ""
    name: str = ""


class Objection(NamedTuple):
    """It is not `is_sure` if a run may have passed without showing it."""

    entry: Entry
    place: Place
    matches: Sequence[Match] = ()
    advice: str = ""
    is_sure: bool = True
    goes_back_first: bool = False

    def hit(self) -> Hit:
        hit = Hit(self.entry.rule, self.entry.guard, self.advice, matches=self.matches)
        if self.goes_back_first:
            return hit._replace(
                level="block", advice=f"{self.advice} If it cannot pass, try again to ask the user."
            )
        return hit


class _Call(NamedTuple):
    id: str


AWAITED = Note("awaited", Awaited)
CALL_OF_HANDLE = Note("handle", _Call)


def entries_of(rules: Iterable[Rule], unseen: Collection[str] = ()) -> tuple[list[Entry], list[str]]:
    """Returns the guards that are on and have none of the `unseen` keys, and a notice for each broken one."""
    entries = []
    notices = []
    for rule in rules:
        for number in range(len(rule["guards"])):
            try:
                entries.append(Entry(rule, number))
            except GuardError as error:
                notices.append(_broken_notice(rule, error))
    return [e for e in entries if e.guard["level"] != OFF and not any(map(e.guard.get, unseen))], notices


class Watch:
    """After each step, `broken`, `unchecked` and `let_through` have what the user should be told."""

    def __init__(
        self,
        entries: Sequence[Entry],
        session: Session,
        places: Places,
        *,
        is_past: bool = False,
        asker: Asker | None = None,
        keeps_words: Callable[[str], bool] = lambda _: False,
        ignored: dict[str, bool] | None = None,
    ) -> None:
        self.entries = entries
        self.places = places
        self.broken: list[str] = []
        self.unchecked: list[tuple[Entry, GuardError]] = []
        self.let_through: list[tuple[Entry, str]] = []
        self._session = session
        self._is_past = is_past
        self._asker = asker
        self._progress = Progress(session, is_past=is_past, ignored=ignored)
        self._follow_ups = [entry for entry in entries if entry.kind is FOLLOW_UP]
        self._followed = [entry for entry in entries if entry.is_followed]
        phrases = {phrase for entry in entries for phrase in entry.guard.get("unless_asked") or ()}
        self.requests = Requests(session, phrases, keeps_words)
        self.is_listening = bool(phrases) or any(entry.kind in (FOLLOW_UP, JUDGE) for entry in entries)

    def note_message(self, text: str, question: str = "", *, is_new_turn: bool = True) -> None:
        """A new turn also ends one that the user interrupted, and what that left undone."""
        if is_new_turn and not question:
            self.close_turn(lambda _: True)
        if self.is_listening:
            self.requests.note_message(self._progress.tick(), text, question)

    def note_unseen_work(self) -> None:
        """An agent whose steps are not on record may have made any run, and any edit that was due."""
        at = self._progress.tick()
        keys = [entry.key for entry in self.entries]
        self._progress.record([Step(f"{at:x}", at, "run", keys, status="unknown")])

    def check(self, call: ToolCall, actor: Actor, call_id: str = "") -> list[Objection]:
        """Returns what objects to the call. What it would edit and run is noted, to await its result."""
        tracked = self._track(call, actor, self._progress.tick())
        objections = self._objections(tracked, actor, self.entries)
        lookout = None
        watching = [entry for entry in self.entries if entry.minds_edits]
        if watching and not self._is_past:
            try:
                lookout = hidden.look_before(call, self.places, watching)
            except GuardError:
                pass  # Each guard that needs the command line has reported this.
        awaited = tracked.awaited(call_id, lookout)
        if awaited.steps or lookout:
            self._progress.record(awaited.steps)
            AWAITED.set(self._session, awaited, call_id)
        return objections

    def finish(self, call_id: str, result: CallResult, actor: Actor) -> list[Objection]:
        """Takes a result, by its call's id or its handle. Returns what objects to hidden writes."""
        if alias := CALL_OF_HANDLE.take(self._session, call_id):
            call_id = alias.id
        if not (awaited := AWAITED.take(self._session, call_id)):
            return []
        if result.outcome == "running" or (awaited.is_in_background and result.outcome == "ran"):
            AWAITED.set(self._session, awaited._replace(is_in_background=True), call_id)
            if result.handle:
                CALL_OF_HANDLE.set(self._session, _Call(call_id), result.handle)
            self._progress.record(settled(awaited, CallResult("running"), is_past=self._is_past))
            return []
        self._progress.record(settled(awaited, result, is_past=self._is_past))
        if not awaited.lookout or result.outcome == "refused":
            return []
        lookout = worktree.Lookout(*awaited.lookout)
        # Much else may have happened beside a call in the background.
        lookout = lookout._replace(has_company=lookout.has_company or awaited.is_in_background)
        if not (changes := hidden.changes_after(lookout)):
            return []
        return self._after_hidden_writes(changes, awaited.at + 2 * lookout.position + 2, actor)

    def shortfalls(self, end: ToolCall, actor: Actor, answers_for: Callable[[str], bool]) -> list[Objection]:
        """Returns what objects to ending the turn with this reply. `answers_for` takes an actor's key."""
        tracked = TrackedCall(end, self.places, self._progress.tick(), actor.key)
        objections = self._objections(
            tracked, actor, [entry for entry in self.entries if entry.kind is REPLY]
        )
        for entry in self._follow_ups:
            for root, edits in self._debts(entry, answers_for).items():
                if objection := self._shortfall(entry, root, edits, end):
                    objections.append(objection)
        if self.is_listening and not actor.key:
            self.requests.note_reply(end.reply)
        return objections

    def close_turn(self, answers_for: Callable[[str], bool], *, may_pause: bool = False) -> None:
        """With `may_pause`, a debt stays while its run goes on in the background."""
        if not self.is_listening:
            return
        at = self._progress.tick()
        keys_by_agent = {"": [_TURNS]} if answers_for("") else {}
        for entry in self._follow_ups:
            runs = self._progress.steps(entry.key, "run")
            if may_pause and runs and runs[-1].status == "running":
                continue
            edits = [
                *self._progress.open_edits(entry.key, "edit"),
                *self._progress.open_edits(entry.key, "follow-up"),
            ]
            for agent in filter(answers_for, {edit.by for edit in edits}):
                keys_by_agent.setdefault(agent, []).append(entry.key)
        self._progress.record(
            Step(f"{at:x}-{by}", at, "close", keys, by=by) for by, keys in keys_by_agent.items()
        )

    def _track(self, call: ToolCall, actor: Actor, at: int) -> TrackedCall:
        creating = [entry for entry in self.entries if entry.guard.get("new") is False]
        call.own_files = {
            step.path for entry in creating for step in self._progress.steps(entry.key, "creation")
        }
        by_writes = any(entry.minds_edits for entry in self.entries)
        tracked = TrackedCall(call, self.places, at, actor.key, by_writes=by_writes)
        for entry in self._followed if call.command or call.edits else ():
            try:
                tracked.add_runs(entry)
                tracked.add_edits(entry, partial(self._owes_nothing, actor))
            except GuardError as error:
                self._note_error(entry, error, call, actor)
        return tracked

    def _objections(self, tracked: TrackedCall, actor: Actor, entries: Sequence[Entry]) -> list[Objection]:
        objections: list[Objection] = []
        kinds = kinds_for(tracked.call)
        for entry in entries:
            if entry.kind not in kinds:
                continue
            try:
                anywhere = bool(entry.guard.get("path"))
                for place, view, found in tracked.located(entry, entry.matches, anywhere=anywhere):
                    if actor.is_addressed(entry.rule):
                        objections += self._unexcused(Objection(entry, place, found), tracked, view)
            except GuardError as error:
                self._note_error(entry, error, tracked.call, actor)
        return objections

    def _unexcused(self, objection: Objection, tracked: TrackedCall, call: ToolCall) -> Iterator[Objection]:
        entry = objection.entry
        found = [match for match in objection.matches if not hidden.restores(self._session, match, call)]
        if entry.guard.get("first_run") or entry.guard.get("unless_asked"):
            tracked.add_act(entry)
        gap = None
        if entry.guard.get("first_run"):
            gaps = [self._gap_before(match, entry, objection.place.root, tracked) for match in found]
            found = [match for match, gap in zip(found, gaps) if gap]
            gap = next(filter(None, gaps), None)
        if found and entry.guard.get("unless_asked"):
            found = self._not_asked_for(entry, found, call)
        if found:
            objection = objection._replace(matches=found)
            yield self._for_missing_run(objection, gap) if gap else objection

    def _gap_before(self, match: Match, entry: Entry, root: str, tracked: TrackedCall) -> Gap | None:
        """What leads up to the match in its own command line comes after all that the session did before."""
        if not entry.wanted_runs(root):
            return None
        call = tracked.call
        steps = tracked.steps_before(entry, root, match)
        last_run = max(((step.at - tracked.at) // 2 for step in steps if step.kind == "run"), default=-1)
        later = [
            step.path for step in steps if step.kind == "edit" and step.at > tracked.at + 2 * last_run + 1
        ]
        if files := self._progress.not_ignored(root, later):
            return Gap("stale", files)
        writers = [] if self._is_past else filter(hidden.seems_to_write, call.once(hidden_writers))
        if any(last_run < run.position < match.position and not run.is_masked for run in writers):
            return Gap("hidden")
        earlier = [edit for edit in self._progress.steps(entry.key, "edit") if edit.root == root]
        needs_change = bool(entry.guard.get("path"))
        if last_run < 0 or not isinstance(match, Invocation):
            return self._progress.gap(entry.key, root, earlier, needs_change=needs_change)
        if last_run >= match.chained_from and not call.once(trace).invocations[last_run].is_masked:
            return None
        has_edits = any(step.kind == "edit" for step in steps) or self._progress.net_change(earlier)
        return Gap("unchained") if has_edits or not needs_change else None

    def _for_missing_run(self, objection: Objection, gap: Gap) -> Objection:
        """At `ask` the agent is sent to make the run first. The user is asked only if it insists."""
        entry = objection.entry
        root = objection.place.root
        wanted = either(entry.wanted_runs(root))
        task = f"Run {wanted} first, after your last edit, and try again once it has passed."
        objection = objection._replace(advice=gap.advice(root, task), is_sure=gap.is_sure)
        if entry.guard["level"] != "ask" or self._is_past:
            return objection
        ended = [
            step for step in self._progress.steps(entry.key, "act", "sent-back") if step.status != "running"
        ]
        if ended and ended[-1].kind == "sent-back":
            return objection
        at = self._progress.tick()
        self._progress.record([Step(f"{at:x}", at, "sent-back", [entry.key], status="passed")])
        return objection._replace(goes_back_first=True)

    def _open_messages(self, entry: Entry) -> Sequence[Message]:
        """A request is spent once it was carried out, and then the turn ended or the user spoke again."""
        messages = self.requests.since(0)
        ends = [step.at for step in self._progress.steps(_TURNS, "close")]
        last_end = max([0, *ends, *(message.at for message in messages if not message.is_answer)])
        acts = self._progress.steps(entry.key, "act")
        spent = max((act.at for act in acts if act.status == "passed" and act.at < last_end), default=0)
        return not_taken_back([m for m in messages if m.at > spent], entry.guard["unless_asked"])

    def _not_asked_for(self, entry: Entry, found: Sequence[Match], call: ToolCall) -> list[Match]:
        messages = self._open_messages(entry)
        unasked = [match for match in found if not _is_asked_for(entry, match, messages)]
        if not unasked or not self._asker:
            return unasked
        key = f"{entry.key}-{zlib.crc32(ascii(call.summary()).encode()):x}"
        if quote := self.requests.ask_model(
            self._asker, key, messages, entry.rule["correction"], call.summary()
        ):
            self.let_through.append((entry, quote))
            return []
        return unasked

    def _owes_nothing(self, actor: Actor, entry: Entry, edit: Edit) -> bool:
        if not actor.is_addressed(entry.rule):
            return True
        return bool(entry.guard.get("unless_asked")) and _is_asked_for(
            entry, edit, self._open_messages(entry)
        )

    def _debts(self, entry: Entry, answers_for: Callable[[str], bool]) -> dict[str, list[Step]]:
        by_root: dict[str, list[Step]] = {}
        for edit in self._progress.open_edits(entry.key, "edit"):
            if answers_for(edit.by) and (self._is_past or os.path.isdir(edit.root)):
                by_root.setdefault(edit.root, []).append(edit)
        return by_root

    def _shortfall(self, entry: Entry, root: str, edits: Sequence[Step], end: ToolCall) -> Objection | None:
        guard = entry.guard
        place = self.places.of(Edit(edits[0].path), end)[0]
        minds_ignored = bool(guard.get("then_edit") and guard.get("path"))
        gap = self._progress.gap(entry.key, root, edits, needs_change=True, minds_ignored=minds_ignored)
        if not gap:
            return None
        if guard.get("then_edit"):
            if self._progress.net_change(self._progress.open_edits(entry.key, "follow-up")):
                return None
            advice = f"You changed {listed(gap.files, root)}. Also update {either(guard['then_edit'])}."
            runs = self._progress.steps(entry.key, "run")  # Only unseen work is among them.
            return Objection(entry, place, advice=advice, is_sure=not runs or runs[-1].at < edits[0].at - 1)
        wanted = entry.wanted_runs(root)
        ends = [step.at for step in self._progress.steps(_TURNS, "close")]
        if not wanted or gap.status == "running":
            return None
        if waives(self.requests.since(max(ends, default=0)), [*wanted, entry.rule["correction"]]):
            return None
        if gap.status in ("failed", "unknown") and admits_failure(end.reply):
            return None
        task = f"Run {either(wanted)} now. If it fails, fix that or say that it failed."
        return Objection(entry, place, advice=gap.advice(root, task), is_sure=gap.is_sure)

    def _after_hidden_writes(
        self, changes: Sequence[worktree.FileChange], at: int, actor: Actor
    ) -> list[Objection]:
        by_path = {change.path: change for change in changes}
        call = ToolCall(
            edits=[hidden.as_edit(change) for change in changes], cwd=os.path.dirname(changes[0].path)
        )
        tracked = self._track(call, actor, at)
        objections = self._objections(tracked, actor, [entry for entry in self.entries if entry.kind is EDIT])
        for step in tracked.awaited().steps:
            change = by_path.get(step.path)
            step = step._replace(before=change.before, after=change.after) if change else step
            self._progress.record([step._replace(status="passed")])
        advised = []
        for objection in objections:
            files = [match.path for match in objection.matches if isinstance(match, Edit)]
            for path in files:
                hidden.note_forbidden(self._session, by_path[path])
            advice = f"It changed {listed(files, objection.place.root)}."
            if objection.entry.guard["level"] != "warn":
                advice += " Undo that change now, and keep whatever the user had changed there before."
            advised.append(objection._replace(advice=advice))
        return advised

    def _note_error(self, entry: Entry, error: GuardError, call: ToolCall, actor: Actor) -> None:
        if isinstance(error, BrokenGuard):
            self.broken.append(_broken_notice(entry.rule, error))
        elif actor.is_addressed(entry.rule) and all(entry is not other for other, _ in self.unchecked):
            if any(holds_in(entry.rule, place.project) for place in self.places.touched(call)):
                self.unchecked.append((entry, error))


def _is_asked_for(entry: Entry, match: Match, messages: Sequence[Message]) -> bool:
    things = []
    if isinstance(match, Edit):
        things = [match.path]
    elif isinstance(match, Invocation) and entry.guard.get("command") and not entry.needs_words:
        things = things_named(entry.guard["command"], match)
    is_edit = isinstance(match, Edit) and not match.removes
    return asks_for(messages, entry.guard["unless_asked"], things, is_edit=is_edit)


def _broken_notice(rule: Rule, error: GuardError) -> str:
    return f"A guard on rule {rule['id']} is off: {error}."
