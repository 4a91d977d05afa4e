"""The life cycle, against a model that is simple enough to be plainly right."""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from correction_memory.errors import NotFoundError
from correction_memory.hosts.claude_code.files import ClaudeTargets
from correction_memory.review.decide import Decision
from correction_memory.review.intake import upsert
from correction_memory.review.undo import undo_last
from correction_memory.store.records import new_record
from correction_memory.store.snapshot import park
from correction_memory.store.store import Store
from correction_memory.text.times import DAY
from tests.support.clock import Clock
from tests.support.seeding import reviewer_of

USERS_TEXT = "# Mine\n"
LIVE = ("approved", "applied")
PICKS = st.integers(0, 50)


@dataclass(frozen=True)
class Note:
    text: str
    stored: str
    since: float
    count: int = 1
    pinned: bool = False
    kept: bool = False

    def status(self, now):
        days = {"pending": 7, "approved": None if self.pinned or self.kept else 30}.get(self.stored)
        return "expired" if days and now >= self.since + days * DAY else self.stored


class LifeCycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.instructions = self.folder / "CLAUDE.md"
        self.instructions.write_text(USERS_TEXT)
        self.clock = Clock()
        self.store = Store(str(self.folder / "workspace"), self.clock)
        self.reviewer = reviewer_of(self.store, ClaudeTargets(str(self.folder), None))
        self.notes = {}
        self.history = []  # For each batch that can be undone, the notes that it changed, as they were.
        self.texts = (f"Mind widget{number}" for number in range(10_000))

    def teardown(self):
        shutil.rmtree(self.folder)

    def record(self, text, status, source):
        return new_record(text, self.clock(), status=status, source=source, target="preference")

    def take(self, record, label=""):
        with self.store.transaction(label) as transaction:
            return upsert(transaction, record).record["id"]

    def pick(self, number):
        return list(self.notes.items())[number % len(self.notes)]

    def batch(self, changes):
        self.history.append({key: self.notes.get(key) for key in changes})
        self.notes |= changes

    @rule(source=st.sampled_from(["proposed", "typed"]))
    def propose(self, source):
        text = next(self.texts)
        self.notes[self.take(self.record(text, "pending", source))] = Note(text, "pending", self.clock())

    @rule()
    def park_a_capture(self):
        record = self.record(next(self.texts), "pending", "typed")
        park(self.store.layout, record)
        self.notes[record["id"]] = Note(record["correction"], "pending", self.clock())

    @rule()
    def log(self):
        text = next(self.texts)
        self.batch(
            {self.take(self.record(text, "approved", "log"), "log"): Note(text, "approved", self.clock())}
        )

    @precondition(lambda self: self.notes)
    @rule(number=PICKS, parked=st.booleans())
    def repeat(self, number, parked):
        key, note = self.pick(number)
        if note.stored != "rejected":
            self.clock.advance(seconds=1)
            record = self.record(note.text.upper() + ".", "pending", "typed")
            park(self.store.layout, record) if parked else self.take(record)
            self.notes[key] = replace(note, count=note.count + 1, since=self.clock())
            for batch in self.history:  # Undo takes back decisions, and never what the user said since.
                if old := batch.get(key):
                    batch[key] = replace(old, count=old.count + 1, since=self.clock())

    @precondition(lambda self: self.notes)
    @rule(number=PICKS, action=st.sampled_from(["approve", "pin", "apply", "reject", "forget", "modify"]))
    def decide(self, number, action):
        key, note = self.pick(number)
        self.clock.advance(seconds=1)
        text = next(self.texts) if action == "modify" else None
        journal = Path(self.store.layout.journal)
        size = journal.exists() and journal.stat().st_size
        [outcome] = self.reviewer.decide([Decision(action=action, ids=[key], text=text)])
        stored = "applied" if action == "apply" or note.stored == "applied" else "approved"
        pinned, kept = note.pinned or action == "pin", note.kept or action != "pin"
        live = replace(note, stored=stored, since=self.clock(), pinned=pinned, kept=kept)
        gone = replace(note, stored="rejected", pinned=False)
        if action == "modify":
            changes = {key: gone, outcome.record["id"]: replace(live, text=text)}
        else:
            changes = {key: gone if action in ("reject", "forget") else live}
        self.batch(changes)
        if journal.stat().st_size == size:  # A decision that changes nothing is no batch.
            self.history.pop()

    @rule()
    def undo(self):
        if not self.history:
            with pytest.raises(NotFoundError):
                undo_last(reviewer_of(self.store))
            return
        undo_last(reviewer_of(self.store))
        for key, old in self.history.pop().items():
            self.notes[key] = old
        self.notes = {key: note for key, note in self.notes.items() if note}

    @rule(days=st.sampled_from([0.5, 6.5, 7, 23, 30, 45, -1, -8, -60]))
    def move_the_clock(self, days):
        self.clock.advance(days=days)

    @rule()
    def delete_the_cache(self):
        shutil.rmtree(self.store.layout.cache, ignore_errors=True)

    @invariant()
    def records_match(self):
        snapshot = self.store.read()
        found = {
            key: (r["correction"], self.store.status(r), r["count"], r["pinned"])
            for key, r in snapshot.records.items()
        }
        now = self.clock()
        assert found == {key: (n.text, n.status(now), n.count, n.pinned) for key, n in self.notes.items()}
        assert not snapshot.problems

    @invariant()
    def index_matches(self):
        index, now = self.store.index(), self.clock()
        statuses = {key: note.status(now) for key, note in self.notes.items()}
        live = {key for key, status in statuses.items() if status in LIVE}
        assert {rule["id"] for rule in index.rules() if rule["until"] > now} == live
        assert index.waiting(now) == list(statuses.values()).count("pending")

    @invariant()
    def instruction_file_matches(self):
        text = self.instructions.read_text()
        applied = [(note.text, key) for key, note in self.notes.items() if note.stored == "applied"]
        assert sorted(re.findall(r"- (.*) <!-- rule:(\w+) -->", text)) == sorted(applied)
        assert text.startswith(USERS_TEXT) if applied else text == USERS_TEXT


TestLifeCycle = LifeCycle.TestCase
TestLifeCycle.settings = settings(max_examples=settings().max_examples // 15, stateful_step_count=40)
