"""Finds the corrections in past sessions. It can stop at any moment, and goes on from there next time."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache, partial

from ..capture.capturing import LISTENER, Origin, to_record
from ..capture.detect import detect_with_settings
from ..capture.extract import Candidate
from ..review.intake import find_twin, upsert
from ..store import jsonl
from ..store.contexts import Purged
from ..store.layout import Layout
from ..store.lifecycle import LIVE
from ..store.records import Record, agent_key, changed, clipped, derived_id
from ..store.scope import covers
from ..store.store import Store
from ..store.transaction import Transaction
from ..text import files
from ..text.display import counted
from ..text.terms import digest, text_key
from ..text.times import to_iso, to_seconds
from .past import Cursor, History, HistoryError, Prompt, Tally, Transcript

# Raise it when prompts are found that were passed over before. To go by the release would cost model calls.
_READER_VERSION = "2"
_SECONDS_BETWEEN_SAVES = 2
_READING_PER_SAVING = 10  # Saving takes longer as the store grows, so it is done less often.
_PROBLEMS_SHOWN = 3
_LOCK_SECONDS = 0.3
_WORK_PER_READING = 4
_PAUSE_SECONDS = 0.05  # Long enough for a waiting hook to take the lock.
# A hook stores a prompt when it is typed, and a transcript may date it a little later.
_SAME_MOMENT_SECONDS = 120


@dataclass
class Report:
    tally: Tally = field(default_factory=Tally)
    transcripts: int = 0  # All that there are, with or without anything new.
    to_read: int = 0
    bytes_to_read: int = 0
    read: int = 0
    prompts: int = 0
    added: list[Record] = field(default_factory=list)
    recounted: list[Record] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def describe(self) -> str:
        """Return the outcome, which quotes nothing that the user said."""
        lines = [self._outcome(), self._skipped(), *self.problems[:_PROBLEMS_SHOWN]]
        if more := self.problems[_PROBLEMS_SHOWN:]:
            lines.append(f"{counted(len(more), 'more session')} could not be read.")
        return "\n".join(filter(None, lines))

    def _outcome(self) -> str:
        if not self.transcripts:
            return "Found no past sessions to scan."
        if not self.to_read:
            return f"Nothing new to scan in {counted(self.transcripts, 'session')}."
        found = counted(len(self.added), "new correction")
        if self.recounted:
            found += f", and more repeats of {len(self.recounted)} already pending"
        return f"Scanned {counted(self.prompts, 'prompt')} in {counted(self.read, 'session')}: {found}."

    def _skipped(self) -> str:
        kinds = {"damaged line": self.tally.damaged, "unknown line": self.tally.unknown}
        skipped = " and ".join(counted(count, kind) for kind, count in kinds.items() if count)
        return skipped and f"Skipped {skipped}."


class Cursors:
    """How far each transcript has been read. Losing this only means reading again."""

    def __init__(self, layout: Layout, path: str) -> None:
        self._layout = layout
        self._path = path
        self._changed = False
        self._cursors: dict[str, Cursor] = {}
        for line in jsonl.read_objects(path):
            with suppress(KeyError, TypeError, ValueError):
                cursor = Cursor(int(line["position"]), line["check"], line["version"], float(line["since"]))
                self._cursors[line["name"]] = cursor

    def resume(self, transcript: Transcript, since: float = 0) -> Cursor | None:
        """Return where to read on for prompts after `since`, or None if there can be nothing new."""
        cursor = self._cursors.get(transcript.name)
        if transcript.is_automated or transcript.changed_at < since:
            return None
        if not cursor or cursor.since > since:
            return Cursor(since=since)
        if cursor.version and cursor.version == transcript.version:
            return None
        return replace(cursor, version="", since=since)

    def move(self, transcript: Transcript, cursor: Cursor, *, finished: bool) -> None:
        self._cursors[transcript.name] = replace(cursor, version=transcript.version if finished else "")
        self._changed = True

    def save(self) -> None:
        if self._changed:
            lines = [
                {"name": name, **asdict(c)} for name, c in self._cursors.items() if not _is_deleted(name)
            ]
            self._layout.prepare(os.path.dirname(self._path))
            files.replace(self._path, jsonl.dump_lines(lines), durable=False)
            self._changed = False


class Scan:
    """Runs the detector over past prompts, and calls `watch` often with the report so far."""

    def __init__(self, store: Store, *, since: float = 0, watch: Callable[[Report], None]) -> None:
        self._store = store
        self._since = since
        self._watch = watch
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self._findings = _Findings(store)
        name = f"scan-{settings_fingerprint(store)}"
        self._cursors = Cursors(store.layout, os.path.join(store.layout.cache, name))
        self._report = Report()
        # "yes" and "go on" come again and again.
        self._detect = lru_cache(256)(partial(detect_with_settings, store))

    def run(self, histories: Sequence[History]) -> Report:
        report = self._report
        for history in histories:
            for transcript, cursor in self._unread(history):
                self._read(transcript, cursor)
            self._save()
        report.added = list(self._findings.added.values())
        report.recounted = list(self._findings.recounted.values())
        return report

    def _unread(self, history: History) -> list[tuple[Transcript, Cursor]]:
        try:
            transcripts = [transcript for transcript in history.transcripts() if not transcript.is_automated]
        except HistoryError as error:
            self._note_problem(error)
            return []
        unread = [(t, cursor) for t in transcripts if (cursor := self._cursors.resume(t, self._since))]
        self._report.transcripts += len(transcripts)
        self._report.to_read += len(unread)
        self._report.bytes_to_read += sum(max(0, t.size - cursor.position) for t, cursor in unread)
        self._watch(self._report)
        return unread

    def _read(self, transcript: Transcript, cursor: Cursor) -> None:
        try:
            for prompt in transcript.prompts(cursor, self._report.tally):
                if prompt and not 0 < prompt.at < self._since:
                    self._examine(prompt)
                self._pause(transcript, cursor, finished=False)
        except HistoryError as error:
            self._note_problem(error)
            return
        self._report.read += 1
        self._pause(transcript, cursor, finished=True)

    def _examine(self, prompt: Prompt) -> None:
        self._report.prompts += 1
        self._findings.note(prompt, self._detect(prompt.text).candidates)

    def _pause(self, transcript: Transcript, cursor: Cursor, *, finished: bool) -> None:
        self._cursors.move(transcript, cursor, finished=finished)
        self._watch(self._report)
        if time.monotonic() > self._next_save:
            self._save()

    def _save(self) -> None:
        began = time.monotonic()
        self._findings.save()
        self._cursors.save()  # Last, so that nothing is passed over before it is stored.
        took = time.monotonic() - began
        self._next_save = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, _READING_PER_SAVING * took)

    def _note_problem(self, error: HistoryError) -> None:
        if str(error) not in self._report.problems:
            self._report.problems.append(str(error))


@dataclass
class _Finding:
    record: Record
    times: dict[str, float] = field(default_factory=dict)  # By the key of each prompt that said it.


class _Ledger:
    """Sets of fingerprints by name, which only grow. Unlike a cache, it cannot be built again."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._sets: dict[str, set[str]] = {}
        for line in jsonl.read_objects(path):
            with suppress(KeyError, TypeError):
                self._sets.setdefault(line["name"], set()).update(line["keys"])

    def __getitem__(self, name: str) -> set[str]:
        return self._sets.get(name, set())

    def add(self, additions: Iterable[tuple[str, Iterable[str]]]) -> None:
        lines = []
        for name, keys in additions:
            lines.append({"name": name, "keys": (ordered := sorted(keys))})
            self._sets.setdefault(name, set()).update(ordered)
        files.append(self._path, jsonl.dump_lines(lines))


class _Findings:
    """Stores what a scan hears as pending records.

    A count is never added to, but set to the number of distinct prompts known to have said a rule. So it
    stays right when the hook has counted some of them, and when a scan is cut short or run twice.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._purged = Purged(store.layout)
        self._ledger = _Ledger(os.path.join(store.layout.state, "scanned.jsonl"))
        self._waiting: dict[str, _Finding] = {}
        self.added: dict[str, Record] = {}
        self.recounted: dict[str, Record] = {}

    def note(self, prompt: Prompt, candidates: Sequence[Candidate]) -> None:
        wanted = [c for c in candidates if not self._purged.holds(clipped(c.correction))]
        for candidate in wanted:
            name = _name_of(candidate, prompt)
            if prompt.key in self._ledger[name]:
                continue
            if name not in self._waiting:
                # A prompt that also holds a purged rule must not bring its words back as context.
                context = prompt.text if len(wanted) == len(candidates) else candidate.correction
                record = to_record(
                    self._store, candidate, Origin("scan", prompt.channel, prompt.project, context)
                )
                self._waiting[name] = _Finding(
                    changed(record, id=name, issue=record["issue"] or prompt.refused)
                )
            self._waiting[name].times[prompt.key] = min(prompt.at or self._store.now(), self._store.now())

    def save(self) -> None:
        while self._waiting:
            stored = self._store_some()
            self._ledger.add((finding.record["id"], finding.times) for finding in stored)
            if self._waiting:
                time.sleep(_PAUSE_SECONDS)

    def _store_some(self) -> list[_Finding]:
        stored: list[_Finding] = []
        with self._store.transaction() as transaction:
            self._purged = Purged(self._store.layout)
            # The first look-ups read and index the store, and a batch has to be worth that cost.
            began = time.monotonic()
            transaction.all()
            transaction.same_text("")
            transaction.index()
            deadline = time.monotonic() + max(_LOCK_SECONDS, _WORK_PER_READING * (time.monotonic() - began))
            while self._waiting and not (stored and time.monotonic() > deadline):
                stored.append(self._waiting.popitem()[1])
                self._store_one(transaction, stored[-1])
        return stored

    def _store_one(self, transaction: Transaction, finding: _Finding) -> None:
        record = finding.record
        now = to_iso(transaction.now)
        count = len(self._ledger[record["id"]].union(finding.times))
        first_said = to_iso(min(finding.times.values()))
        if record in self._purged:
            return
        known = _known_as(transaction, finding)
        if not known and self._was_edited_away(transaction, record):
            return
        if not known:
            fresh = changed(record, ts=first_said, count=count, renewed_at=now)
            self.added[record["id"]] = upsert(transaction, fresh).record
        elif known["status"] == "pending" and count > known["count"]:
            ts = min(known["ts"], first_said) if known["source"] == "scan" else known["ts"]
            news = self.added if known["id"] in self.added else self.recounted
            news[known["id"]] = transaction.put(changed(known, ts=ts, count=count, renewed_at=now))

    def _was_edited_away(self, transaction: Transaction, record: Record) -> bool:
        """Say whether a hook caught these words, and the user or the listener has since changed them."""
        for record_id in self._ids_by_context.get(text_key(record["context"]), ()):
            caught = transaction.get(record_id)
            if not caught or caught["pattern"] == LISTENER:
                return True
            if caught["status"] in LIVE and caught["source"] != "scan" and covers(caught, record):
                return True
        return False

    @cached_property
    def _ids_by_context(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for line in jsonl.read_objects(self._store.layout.contexts):
            ids.setdefault(text_key(str(line.get("context"))), []).append(str(line.get("id")))
        return ids


def _name_of(candidate: Candidate, prompt: Prompt) -> str:
    """Return the id of its record: equal for repeats, so that the record is found even after an edit."""
    project = None if candidate.personal else prompt.project
    place = (project.repository or project.path) if project else ""
    return derived_id("scan", text_key(clipped(candidate.correction)), agent_key(candidate.agent), place)


def _known_as(transaction: Transaction, finding: _Finding) -> Record | None:
    """Return the record that already stands for a finding, whatever the user has decided about it since."""
    record = finding.record
    if known := transaction.get(record["id"]) or find_twin(transaction, record):
        return known
    for other in transaction.same_text(text_key(record["correction"])):
        caught_at = to_seconds(other["ts"])
        was_caught = any(abs(caught_at - at) < _SAME_MOMENT_SECONDS for at in finding.times.values())
        # A review may have given the hook's record another agent or scope.
        if other["status"] == "rejected" or (was_caught and other["status"] != "pending"):
            return other
    return None


def settings_fingerprint(store: Store) -> str:
    """Other settings hear other corrections, so after a change everything is read again."""
    s = store.settings
    return digest(
        _READER_VERSION, repr((s.capture, s.threshold, list(s.patterns), list(s.ignore_patterns))), length=8
    )


def _is_deleted(name: str) -> bool:
    return os.path.isabs(name) and not os.path.exists(name)
