"""Finds the corrections in past sessions. It can stop at any moment, and goes on from there next time."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial

from ..capture.detect import detect_with_settings
from ..store import jsonl
from ..store.layout import Layout
from ..store.records import Record
from ..store.store import Store
from ..text import files
from ..text.display import counted
from ..text.terms import digest
from .past import Cursor, History, HistoryError, Prompt, Tally, Transcript
from .scan_results import Findings

_SECONDS_BETWEEN_SAVES = 2
_READING_PER_SAVING = 10  # Saving takes longer as the store grows, so it is done less often.
_PROBLEMS_SHOWN = 3


@dataclass
class Report:
    tally: Tally = field(default_factory=Tally)
    transcripts: int = 0  # All that there are, with or without anything new.
    to_read: int = 0
    bytes_to_read: int = 0
    read: int = 0
    prompts: int = 0
    added: list[Record] = field(default_factory=list)  # The most repeated first.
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

    def __init__(
        self,
        store: Store,
        *,
        since: float = 0,
        watch: Callable[[Report], None] = lambda report: None,
    ) -> None:
        self._store = store
        self._since = since
        self._watch = watch
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self._findings = Findings(store)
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
        report.added = most_repeated_first(self._findings.added)
        report.recounted = most_repeated_first(self._findings.recounted)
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


def most_repeated_first(records: dict[str, Record]) -> list[Record]:
    return sorted(records.values(), key=lambda r: (r["count"], r["confidence"], r["ts"]), reverse=True)


def settings_fingerprint(store: Store) -> str:
    """Other settings hear other corrections, so after a change everything is read again."""
    s = store.settings
    return digest(repr((s.capture, s.threshold, list(s.patterns), list(s.ignore_patterns))), length=8)


def _is_deleted(name: str) -> bool:
    return os.path.isabs(name) and not os.path.exists(name)
