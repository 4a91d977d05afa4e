"""Guards over one session, live or replayed: a message, a call, its result, and the end of a turn."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from typing import NamedTuple

from ..context import Context
from ..store.records import Rule
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from . import OFF, hidden, worktree
from .asked import Message, asks_for, not_taken_back, waives
from .call import BrokenGuard, CallResult, Edit, Guard, GuardError, ToolCall
from .check import Entry, within
from .conversation import Conversation
from .kinds import COMMAND, EDIT, FOLLOW_UP, JUDGE, READ, REPLY, TOOL, Kind
from .places import Match, Places
from .progress import Progress, Step, standing_runs
from .reach import is_repository_wide, works_within
from .runs import Gap, admits_failure, listed
from .shell.commands import required_runs, things_named
from .shell.files import Access, hidden_writers, may_write
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.scripts import resolve_runs
from .shell.walk import runs_before, trace
from .tracking import Awaited, TrackedCall, only_rewords, settled
from .verdict import Hit, either


class Actor(NamedTuple):
    """An agent of the session. `key` tells it from the others, and is empty for the main one."""

    is_addressed: Callable[[Rule], bool]
    key: str = ""
    name: str = ""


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
    """After each step, `broken`, `unchecked` and `let_through` have what the user should be told.

    Only with a `context` is a model asked.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        session: Session,
        places: Places,
        *,
        is_past: bool = False,
        context: Context | None = None,
    ) -> None:
        self.entries = entries
        self.places = places
        self.broken: list[str] = []
        self.unchecked: dict[Entry, GuardError] = {}
        self.let_through: dict[Entry, str] = {}
        self.progress = Progress(session, is_past)
        self.conversation = Conversation(session, [entry.guard for entry in entries], context)
        self._minding_visits = [e for e in entries if e.kind in (REPLY, JUDGE) and e.rule["paths"]]
        self._session = session
        self._is_past = is_past
        self._on_commands = self.of_kind(COMMAND, EDIT, READ, TOOL)
        self._on_writeless_commands = [e for e in self._on_commands if e.kind is not EDIT or e.reads_messages]
        self._on_edits = self.of_kind(EDIT, TOOL)
        self._on_others = self.of_kind(READ, TOOL)
        self._on_replies = self.of_kind(REPLY)
        self._follow_ups = self.of_kind(FOLLOW_UP)
        self._minds_edits = any(entry.minds_edits for entry in entries)
        self._minding_age = [entry.key for entry in entries if entry.guard.get("new") is False]
        self._following = [
            e for e in entries if e.required or e.kind is FOLLOW_UP or e.key in self._minding_age
        ]

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]

    def has_visited(self, entry: Entry) -> bool:
        """Tells whether this turn has worked within the paths of a rule that is about whole turns."""
        visits = self.progress.steps(entry.key, "visit")
        return not entry.rule["paths"] or bool(visits and visits[-1].at > self.conversation.turn.at)

    def note_message(self, text: str, question: str = "", *, is_new_turn: bool = True) -> None:
        if is_new_turn and not question:
            self.conversation.begin_turn(self.progress.tick())
            self.conversation.note_prompt(self.progress.tick())
        self.conversation.note_message(self.progress.tick(), text, question)

    def note_unseen_work(self, command: str = "") -> None:
        """Work that is not on record may have made any run or edit that was due. A command may be known."""
        entries = self.entries
        if command:
            root = self.places.own.root if self.places.own else None
            call = ToolCall(command, cwd=root or "")
            with suppress(GuardError):
                entries = [each for each in entries if required_runs(call, resolve_runs(each.required, root))]
        self.progress.record_now("run", [entry.key for entry in entries], "unknown")

    def check(self, call: ToolCall, actor: Actor, call_id: str = "") -> list[Hit]:
        """Returns what objects to the call. What it would edit and run is noted, to await its result."""
        tracked = self._track(call, actor, self.progress.tick())
        hits = self._hits(tracked, actor, self._watching(call))
        lookout = None
        with suppress(GuardError):  # Each guard that needs the command line has reported this.
            lookout = hidden.look_before(call, self.places, self.entries)
            for entry in filterfalse(self.has_visited, self._minding_visits):
                roots = (place.root for place in tracked.touched if holds_in(entry.rule, place.project))
                if any(works_within(entry.rule, call, root) for root in roots):
                    self.progress.record_now("visit", [entry.key])
        if (steps := list(tracked.steps.values())) or lookout:
            self.progress.record(steps)
            awaited = Awaited(call_id, tracked.at, steps, tracked.clues, bool(call.command), lookout)
            AWAITED.set(self._session, awaited, call_id)
        return hits

    def finish(self, call_id: str, result: CallResult, actor: Actor) -> list[Hit]:
        """Takes a result, by its call's id or its handle. Returns what objects to hidden writes."""
        if alias := CALL_OF_HANDLE.take(self._session, call_id):
            call_id = alias.id
        if not (awaited := AWAITED.take(self._session, call_id)):
            return []
        if result.outcome == "running" or (awaited.is_in_background and result.outcome == "ran"):
            AWAITED.set(self._session, awaited._replace(is_in_background=True), call_id)
            if result.handle:
                CALL_OF_HANDLE.set(self._session, _Call(call_id), result.handle)
            result = CallResult("running")
        self.progress.record(settled(awaited, result, is_past=self._is_past))
        if not awaited.lookout or result.outcome in ("refused", "running"):
            return []
        lookout = hidden.Lookout(*awaited.lookout)
        if awaited.is_in_background and not lookout.has_writer:
            return []
        # Much else may have happened beside a call in the background.
        lookout = lookout._replace(has_company=lookout.has_company or awaited.is_in_background)
        changes = hidden.changes_after(lookout)
        return self._hidden_hits(changes, awaited.at + 2 * lookout.position + 2, actor) if changes else []

    def shortfalls(self, end: ToolCall, actor: Actor, answers_for: Callable[[str], bool]) -> list[Hit]:
        """Returns what objects to ending the turn with this reply. `answers_for` takes an actor's key."""
        tracked = TrackedCall(end, self.places, self.progress.tick(), actor.key)
        hits = self._hits(tracked, actor, list(filter(self.has_visited, self._on_replies)))
        for entry in self._follow_ups:
            edits = [edit for edit in self._open_edits(entry, "edit") if answers_for(edit.by)]
            for root in dict.fromkeys(edit.root for edit in edits):
                if self._is_past or os.path.isdir(root):
                    own = [edit for edit in edits if edit.root == root]
                    hits += filter(None, [self._shortfall(entry, root, own, end)])
        if not actor.key:
            self.conversation.note_reply(end.reply)
        return hits

    def close_turn(self, answers_for: Callable[[str], bool]) -> None:
        if answers_for(""):
            self.conversation.begin_turn(self.progress.tick())
        self.close_edits(answers_for, may_pause=True)

    def close_edits(self, answers_for: Callable[[str], bool], *, may_pause: bool = False) -> None:
        """With `may_pause`, a debt stays while its run goes on in the background."""
        for entry in self._follow_ups:
            edits = self._open_edits(entry, "edit", "follow-up")
            runs = self.progress.steps(entry.key, "run") if edits and may_pause else []
            if not runs or runs[-1].status != "running":
                for agent in filter(answers_for, {edit.by for edit in edits}):
                    self.progress.record_now("close", [entry.key], by=agent)

    def _open_edits(self, entry: Entry, *kinds: str) -> list[Step]:
        edits = self.progress.open_edits(entry.key, *kinds)
        prompted_at = self.conversation.prompted_at if edits else 0
        return [edit for edit in edits if edit.at > prompted_at]

    def _watching(self, call: ToolCall) -> list[Entry]:
        if not call.command:
            return self._on_edits if call.edits else self._on_others
        is_writer = call.once(may_write) or bool(call.edits)
        return self._on_commands if is_writer else self._on_writeless_commands

    def _track(self, call: ToolCall, actor: Actor, at: int) -> TrackedCall:
        creations = (step for key in self._minding_age for step in self.progress.steps(key, "creation"))
        call.own_files = {step.path for step in creations}
        tracked = TrackedCall(call, self.places, at, actor.key, self._minds_edits)
        for entry in self._following if call.command or call.edits else ():
            try:
                tracked.add_runs(entry)
                tracked.add_edits(entry, self.progress, partial(self._owes_nothing, actor, entry))
            except GuardError as error:
                self._note_error(entry, error, tracked, actor)
        return tracked

    def _hits(self, tracked: TrackedCall, actor: Actor, entries: Sequence[Entry]) -> list[Hit]:
        hits: list[Hit] = []
        for entry in entries:
            try:
                if not entry.concerns(tracked.call, tracked.roots):
                    continue
                find = partial(entry.matches, tracked.call)
                for place, found in tracked.located(entry, find, anywhere=bool(entry.guard.get("path"))):
                    if actor.is_addressed(entry.rule):
                        hits += self._unexcused(Hit(entry, place=place, matches=found), tracked)
            except GuardError as error:
                self._note_error(entry, error, tracked, actor)
        return hits

    def _unexcused(self, hit: Hit, tracked: TrackedCall) -> list[Hit]:
        """Returns the hit with what is left of its matches, unless all are excused."""
        entry = hit.entry
        found = [match for match in hit.matches if not hidden.restores(self._session, match)]
        if entry.guard.get("first_run") or entry.guard.get("unless_asked"):
            tracked.add(entry, Step("", tracked.at, "act", ()))
        gaps = {}
        if entry.guard.get("first_run"):
            gaps = {match: self._gap_before(match, entry, hit.place.root, tracked) for match in found}
            found = [match for match in found if gaps[match]]
        if found and entry.guard.get("unless_asked"):
            found = self._not_asked_for(entry, found, tracked.call)
        if not found:
            return []
        hit = hit._replace(matches=found)
        if all(entry.cannot_see(match, tracked.call, hit.place.root) for match in found):
            hit = hit._replace(
                is_sure=False, doubt="part of it is known only when it runs, and not written out"
            )
        gap = gaps.get(found[0])
        return [self._for_missing_run(hit, gap) if gap else hit]

    def _gap_before(self, match: Match, entry: Entry, root: str, tracked: TrackedCall) -> Gap | None:
        """What leads up to the match in its own command line comes after all that the session did before."""
        if not resolve_runs(entry.required, root):
            return None
        call = tracked.call
        if isinstance(match, Invocation) and only_rewords(match, call):
            return None
        steps = tracked.steps_before(entry, root, match)
        edits = [step for step in steps if step.kind == "edit"]
        earlier = [edit for edit in self.progress.steps(entry.key, "edit") if edit.root == root]
        runs = standing_runs(steps)
        last_run = max(((run.at - tracked.at) // 2 for run in runs), default=-1)
        later = [edit.path for edit in edits if edit.at > tracked.at + 2 * last_run + 1]
        if files := worktree.not_ignored(root, later):
            return Gap("stale", files)
        writers = [] if self._is_past else filter(hidden.seems_to_write, call.once(hidden_writers))
        if any(last_run < run.position < match.position and not run.is_masked for run in writers):
            return Gap("hidden")
        # Only what has changed can say whether a commit or a push concerns a rule's paths.
        needs_change = bool(entry.rule["paths"]) and is_repository_wide(match)
        if entry.guard.get("path"):
            needs_change = True
        elif entry.guard.get("except_in") and all(step.kind != "unstash" for step in steps):
            needs_change |= self._is_past or _has_only_excepted_changes(entry, match, call, root)
        if last_run < 0 or not isinstance(match, Invocation):
            coming = steps if last_run < 0 else ()
            return self.progress.gap(entry.key, root, earlier, coming, needs_change=needs_change)
        if call.once(trace).invocations[last_run].has_passed_by(match.position, match.chained_from):
            all_runs = standing_runs([*self.progress.runs_and_moves(entry.key, root), *runs])
            return self.progress.failure_apart(all_runs, root, [*earlier, *edits])
        return Gap("unchained") if edits or not needs_change or self.progress.net_change(earlier) else None

    def _for_missing_run(self, hit: Hit, gap: Gap) -> Hit:
        """At `ask` the agent is sent to make the run first. The user is asked only if it insists."""
        entry = hit.entry
        wanted = either(resolve_runs(entry.required, hit.place.root))
        task = f"Run {wanted} first, after your last edit, and try again once it has passed."
        hit = hit._replace(advice=gap.advice(hit.place.root, task), is_sure=hit.is_sure and gap.is_sure)
        steps = self.progress.steps(entry.key, "act", "sent-back")
        ended = [step.kind for step in steps if step.status != "running"]
        if entry.guard["level"] != "ask" or self._is_past or ended[-1:] == ["sent-back"]:
            return hit
        self.progress.record_now("sent-back", [entry.key])
        advice = f"{hit.advice} If it cannot pass, try again to ask the user."
        return hit._replace(level="block", advice=advice)

    def _open_messages(self, entry: Entry) -> Sequence[Message]:
        """A request is spent once it was carried out, and then the turn ended or the user spoke again."""
        messages = self.conversation.messages()
        last_end = max([self.conversation.turn.at, *(each.at for each in messages if not each.is_answer)])
        acts = self.progress.steps(entry.key, "act")
        spent = max((act.at for act in acts if act.status == "passed" and act.at < last_end), default=0)
        return not_taken_back([each for each in messages if each.at > spent], entry.guard["unless_asked"])

    def _not_asked_for(self, entry: Entry, found: Sequence[Match], call: ToolCall) -> list[Match]:
        messages = self._open_messages(entry)
        unasked = [match for match in found if not _is_asked_for(entry, match, messages)]
        if unasked and (
            quote := self.conversation.ask_model(messages, entry.rule["correction"], call.summary())
        ):
            self.let_through[entry] = quote
            return []
        return unasked

    def _owes_nothing(self, actor: Actor, entry: Entry, edit: Match) -> bool:
        is_asked = entry.guard.get("unless_asked") and _is_asked_for(entry, edit, self._open_messages(entry))
        return bool(is_asked) or not actor.is_addressed(entry.rule)

    def _shortfall(self, entry: Entry, root: str, edits: Sequence[Step], end: ToolCall) -> Hit | None:
        guard = entry.guard
        place = self.places.of(Access(edits[0].path), end)[0]
        minds_ignored = bool(guard.get("then_edit") and guard.get("path"))
        gap = self.progress.gap(entry.key, root, edits, needs_change=True, minds_ignored=minds_ignored)
        if not gap or not self.progress.net_change(edits):
            return None
        if guard.get("then_edit"):
            if self.progress.net_change(self._open_edits(entry, "follow-up")):
                return None
            advice = f"You changed {listed(gap.files, root)}. Also update {either(guard['then_edit'])}."
            runs = self.progress.steps(entry.key, "run")  # Only unseen work is among them.
            is_sure = not runs or runs[-1].at < edits[0].at - 1
            return Hit(entry, advice, place, is_sure=is_sure, changed=gap.files)
        wanted = resolve_runs(entry.required, root)
        said = self.conversation.messages_of_turn()
        if not wanted or gap.status == "running" or waives(said, [*wanted, entry.rule["correction"]]):
            return None
        if gap.status in ("failed", "failed-apart", "unknown") and admits_failure(end.reply):
            return None
        task = f"Run {either(wanted)} now. If it fails, fix that or say that it failed."
        return Hit(
            entry, gap.advice(root, task), place, is_sure=gap.is_sure, changed=[edit.path for edit in edits]
        )

    def _hidden_hits(self, changes: Sequence[worktree.FileChange], at: int, actor: Actor) -> list[Hit]:
        """Checks the changes as if an edit tool had made them."""
        by_path = {change.path: change for change in changes}
        edits = [Edit(c.path, c.new or "", c.old or "", not c.before, c.new is None) for c in changes]
        removed = {change.before: change.path for change in changes if change.new is None}
        for edit in (edit for edit in edits if edit.creates):
            edit.moved_from = removed.pop(by_path[edit.path].after, "")
        tracked = self._track(ToolCall(edits=edits, cwd=os.path.dirname(changes[0].path)), actor, at)
        hits = []
        for hit in self._hits(tracked, actor, self.of_kind(EDIT)):
            files = [match.path for match in hit.matches if isinstance(match, Access)]
            for path in files:
                hidden.note_forbidden(self._session, by_path[path])
            advice = f"It changed {listed(files, hit.place.root)}."
            if hit.strictness != "warn":
                advice += " Undo that change now, and keep whatever the user had changed there before."
            hits.append(hit._replace(advice=advice))
        for step in tracked.steps.values():
            change = by_path.get(step.path)
            step = step._replace(before=change.before, after=change.after) if change else step
            self.progress.record([step._replace(status="passed")])
        return hits

    def _note_error(self, entry: Entry, error: GuardError, tracked: TrackedCall, actor: Actor) -> None:
        if isinstance(error, BrokenGuard):
            self.broken.append(_broken_notice(entry.rule, error))
        elif actor.is_addressed(entry.rule) and any(holds_in(entry.rule, p.project) for p in tracked.touched):
            self.unchecked.setdefault(entry, error)


def _has_only_excepted_changes(entry: Entry, match: Match, call: ToolCall, root: str) -> bool:
    """Git also knows of code that another session, a merge or a stash has left to be committed or pushed."""
    earlier = runs_before(call, match.position)
    adding = [run for run in earlier if run.command == "git add" and not run.has_any("-u", "--update")]
    added = [resolve(name, run.folder) for run in adding for name in run.operands[1:] or [root]]
    changed = worktree.uncommitted(root, [root if UNKNOWN in path else path for path in added])
    is_push = isinstance(match, Invocation) and match.command == "git push"
    outgoing = worktree.unpushed(root) if is_push else []
    if changed is None or outgoing is None:
        return False
    changed += outgoing
    return len(within(entry.guard["except_in"], map(Access, changed), root)) == len(changed)


def _is_asked_for(entry: Entry, match: Match, messages: Sequence[Message]) -> bool:
    things = []
    if isinstance(match, Access):
        things = [match.path]
    elif isinstance(match, Invocation) and entry.guard.get("command") and not _needs_its_words(entry.guard):
        things = things_named(entry.guard["command"], match)
    is_edit = isinstance(match, Access) and not match.removes
    return asks_for(
        messages, entry.guard["unless_asked"], things, is_edit=is_edit, is_git=is_repository_wide(match)
    )


def _needs_its_words(guard: Guard) -> bool:
    """If the list only spells out the command, to name a package or a branch is not to ask for that."""
    spelt = [set(re.findall(r"\w+", phrase)) for phrase in guard["unless_asked"]]
    own = set(re.findall(r"\w+", guard["command"]))
    return all(words & own for words in spelt) and (own in spelt or "branch" in guard)


def _broken_notice(rule: Rule, error: GuardError) -> str:
    return f"A guard on rule {rule['id']} is off: {error}."
