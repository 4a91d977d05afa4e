"""Turns the corrections that a scan hears into pending records, each counted and each stored once."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from ..capture.capturing import LISTENER, Origin, to_record
from ..capture.extract import Candidate
from ..review.intake import find_twin, take_in
from ..store import jsonl
from ..store.contexts import Purged
from ..store.lifecycle import LIVE
from ..store.records import Record, agent_key, changed, clipped, derived_id
from ..store.scope import covers
from ..store.store import Store
from ..store.transaction import Transaction
from ..text import files
from ..text.terms import text_key
from ..text.times import to_iso, to_seconds
from .past import Prompt

_LOCK_SECONDS = 0.3
_WORK_PER_READING = 4
_PAUSE_SECONDS = 0.05  # Long enough for a waiting hook to take the lock.
# A hook stores a prompt when it is typed, and a transcript may date it a little later.
_SAME_MOMENT_SECONDS = 120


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


class Findings:
    """A count is never added to, but set to the number of distinct prompts known to have said a rule.

    So it stays right when the hook has counted some of them, and when a scan is cut short or run twice.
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
            self.added[record["id"]] = take_in(transaction, fresh).record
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
