"""Changing records under the lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from ..errors import StoreBusyError, StoreError
from ..text import files
from ..text.terms import text_key
from . import blocks, contexts, journal, records
from .commit import Intent, commit, recover
from .folders import known_folders, remember_folder
from .index import Index
from .layout import PENDING, REJECTED, Layout
from .lifecycle import LIVE
from .records import Record
from .snapshot import RecordFile, folded, read_parked, read_snapshot, resolve
from .store import Store

# Past this many records, reading everything beats looking each one up, and rebuilding beats patching.
_MANY = 40
T = TypeVar("T")


@contextmanager
def holding(layout: Layout, path: str, wait: float) -> Iterator[None]:
    """Holds the lock at this path, and words any failure to write meanwhile."""
    import filelock  # Before the packages are installed, a hook must get far enough to park its capture.

    try:
        layout.prepare()
        with filelock.FileLock(path, mode=files.PRIVATE).acquire(timeout=wait, poll_interval=0.02):
            yield
    except filelock.Timeout:
        message = f"Another process holds the lock {path}; try again when it has finished."
        raise StoreBusyError(message) from None
    except OSError as error:
        raise StoreError(f"Cannot write {files.explained(error, layout.rules)}") from error


@contextmanager
def locked(store: Store, wait: float = 10) -> Iterator[None]:
    """Takes the store's one lock, and finishes whatever a killed writer left."""
    with holding(store.layout, store.layout.lock, wait):
        recover(store.layout)
        yield


@contextmanager
def open_transaction(store: Store, undo_label: str, wait: float) -> Iterator[Transaction]:
    with locked(store, wait):
        if waiting := read_parked(store.layout, []):
            folding = Transaction(store)
            folding.fold(waiting)
            folding.commit("")
        transaction = Transaction(store)
        yield transaction
        transaction.commit(undo_label)
        if transaction.has_read_all:
            contexts.erase_old_words(store, transaction.all())


class Transaction:
    """Reads see this transaction's own changes. Nothing reaches the disk before `commit`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.now = store.now()
        self.remarks: list[str] = []  # Sentences for the user, about their files.
        self._index: Index | None = None
        self.has_read_all = False
        self._stored: dict[str, Record] = {}
        self._homes: dict[str, str] = {}
        self._changes: dict[str, Record | None] = {}
        self._ids_by_key: dict[str, list[str]] = {}
        self._unkeyed: list[Record] = []
        self._intent = Intent()
        self._derived: dict[object, object] = {}
        self._rule_files: dict[str, str] = {}
        self._written: dict[tuple[str, str], str] = {}

    def all(self) -> list[Record]:
        if not self.has_read_all:
            snapshot = read_snapshot(self.store.layout, self.store.settings, with_parked=False)
            self._stored = snapshot.records
            self._homes = snapshot.homes
            self.has_read_all = True
            self._unkeyed += self._stored.values()
        return [record for record in (self._stored | self._changes).values() if record]

    def get(self, record_id: str) -> Record | None:
        if record_id not in self._changes and record_id not in self._stored:
            self._look_up(record_id)
        return self._changes.get(record_id, self._stored.get(record_id))

    def resolve(self, prefix: str) -> Record:
        return self.get(prefix) or resolve(self.all(), prefix)

    def same_text(self, key: str) -> list[Record]:
        """Returns the records, of any status, whose correction has this `text_key`."""
        self._look_up(key)
        while self._unkeyed:
            record = self._unkeyed.pop()
            self._ids_by_key.setdefault(text_key(record["correction"]), []).append(record["id"])
        found = filter(None, map(self.get, dict.fromkeys(self._ids_by_key.get(key, ()))))
        return sorted((r for r in found if text_key(r["correction"]) == key), key=lambda r: r["ts"])

    def index(self) -> Index:
        """Returns the index as it was when the transaction began."""
        if not self._index:
            self._index = Index(self.store.layout, self.store.settings, self.store.now)
        return self._index

    def once(self, derive: Callable[[Transaction], T]) -> T:
        """Returns `derive(self)`, which is worked out once for all the records of a batch."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast("T", self._derived[derive])

    def put(self, record: Record) -> Record:
        """Returns the record as it will be stored."""
        record = records.redacted(record)
        self.get(record["id"])
        self._changes[record["id"]] = record
        self._unkeyed.append(record)
        return record

    def delete(self, record_id: str) -> None:
        self.get(record_id)
        self._changes[record_id] = None

    def set_line(self, path: str, record_id: str, wording: str | None, opening: str = "") -> None:
        """Sets, or (None) removes, a rule's line in an instruction file. A new file starts with `opening`."""
        path = self._planned_name(path)
        self._intent.lines.setdefault(path, {})[record_id] = wording
        if opening:
            self._intent.openings[path] = opening

    def spare(self, path: str, record_id: str, theirs: str, ours: str) -> None:
        """Keeps `theirs`, which the user wrote on a rule's line, in the file. `undo` puts back `ours`."""
        path = self._planned_name(path)
        self._intent.spared.setdefault(path, {})[record_id] = theirs
        self._written[path, record_id] = ours

    def _planned_name(self, path: str) -> str:
        """Links give one file several names, and of two edits planned apart only the last would stay."""
        planned = self._intent.lines
        if path in planned or not os.path.exists(path):
            return path
        return next((name for name in planned if os.path.exists(name) and os.path.samefile(name, path)), path)

    def remove_if_emptied(self, path: str) -> None:
        self._intent.created.append(path)

    def mark_undone(self, batch_id: str) -> None:
        self._intent.undone = batch_id

    def fold(self, waiting: dict[str, Record]) -> None:
        self.all()  # The index already shows parked captures, as if they were stored.
        for record in folded(self._stored, waiting.values(), self.store.settings).values():
            self.put(record)
        self._intent.unpark += waiting

    def commit(self, undo_label: str) -> None:
        intent = self._intent
        changes = {key: new for key, new in self._changes.items() if new != self._stored.get(key)}
        placed = {key: (new, self._home_for(new) if new else "") for key, new in changes.items()}
        for record_id, (record, home) in placed.items():
            self._plan(record_id, record, home)
        lines = self._lines_before()
        edits = any(old != new for pairs in lines.values() for old, new in pairs.values())
        if not (intent.files or edits or intent.unpark or intent.undone):
            return
        if undo_label:
            before = {key: self._stored.get(key) for key in changes}
            intent.batch = journal.new_batch(
                undo_label, self.store.session_id, self.now, before, changes, lines
            )
        index = self._index if self._index and self._index.is_current() else None
        commit(self.store.layout, intent)
        self.store.after_write()
        if index and len(placed) <= _MANY and not intent.unpark:
            index.patch(placed)
        by_path = [new for new in changes.values() if new and new["project"] and not new["repository"]]
        known = known_folders(self.store.layout) if by_path else {}
        # A capture spares its hook the call to git, once the folder has been noted at all.
        for path in {
            new["project"] for new in by_path if new["status"] in LIVE or new["project"] not in known
        }:
            remember_folder(self.store.layout, str(path))

    def _plan(self, record_id: str, record: Record | None, home: str) -> None:
        old_home = self._homes.get(record_id)
        if old_home and old_home != home:
            self._intent.files.setdefault(old_home, {})[record_id] = None
        if record:
            self._intent.files.setdefault(home, {})[record_id] = records.to_line(record)
            if old_home != home:
                self._intent.arrivals.add((home, record_id))
            if record["context"]:
                self._intent.contexts[record_id] = record["context"]

    def _lines_before(self) -> dict[str, dict[str, tuple[str | None, str | None]]]:
        texts = {path: blocks.read_text(path) for path in self._intent.lines}
        return {
            path: {
                key: (self._written.get((path, key)) or blocks.line_of(texts[path], key), new)
                for key, new in lines.items()
            }
            for path, lines in self._intent.lines.items()
        }

    def _home_for(self, record: Record) -> str:
        if record["status"] not in LIVE:
            return REJECTED if record["status"] == "rejected" else PENDING
        key = records.agent_key(record["agent"])
        stem = records.file_stem(record["agent"])
        stored = self._stored.get(record["id"])
        if stored and records.agent_key(stored["agent"]) == key and "/" not in self._homes[record["id"]]:
            return self._homes[record["id"]]
        if not self._rule_files:
            self._rule_files = {_file_key(name): name for name in self.store.layout.rule_files()}
        return self._rule_files.setdefault(_file_key(stem + ".jsonl"), stem + ".jsonl")

    def _look_up(self, word: str) -> None:
        if self.has_read_all:
            return
        if len(self._stored) + len(self._changes) > _MANY:
            self.all()
            return
        for record_id, home in self.index().places(word).items():
            if home and record_id not in self._stored:
                if record := RecordFile(self.store.layout, home).find(record_id):
                    self._stored[record_id] = record
                    self._homes[record_id] = home
                    self._unkeyed.append(record)


def _file_key(name: str) -> str:
    return records.agent_key(records.name_of_stem(os.path.splitext(name)[0]))
