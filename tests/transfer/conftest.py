import json
import subprocess
from pathlib import Path

import pytest

from correction_memory.hosts.claude_code.files import ClaudeTargets
from correction_memory.review.decide import Decision
from correction_memory.share.syncing import sync
from correction_memory.store.lifecycle import LIVE
from correction_memory.store.store import Store
from tests.support.clock import Clock
from tests.support.seeding import add, reviewer_of


class BareRepository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--bare")

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd or self.path, check=True, capture_output=True).stdout.decode()

    def text(self):
        return self.git("show", "correction-memory:rules.jsonl")

    def history(self):
        return self.git("log", "--all", "-p")

    def edit(self, change, **other_files):
        clone = self.path.with_name(f"clone-{self.git('rev-parse', 'correction-memory').strip()}")
        self.git("clone", "--branch=correction-memory", self.path, clone)
        for name, text in {"rules.jsonl": change(self.text()), **other_files}.items():
            (clone / name).write_bytes(text.encode())
        for step in (["add", "."], ["commit", "-m", "By hand"], ["push"]):
            self.git(*step, cwd=clone)


class Computer:
    """One of the user's machines, with a clock and instruction files of its own."""

    def __init__(self, folder, remote):
        self.folder, self.remote, self.clock = folder, remote, Clock()
        self.store = Store(str(folder), self.clock)
        self.rule_file = Path(self.store.layout.rules, "global.jsonl")
        self.instructions = folder / "claude" / "CLAUDE.md"

    def sync(self):
        return sync(self.store, str(self.remote.path))

    def teach(self, correction, **fields):
        return add(self.store, correction, **{"target": "preference", **fields})["id"]

    def decide(self, action, rule_id, **fields):
        reviewer = reviewer_of(self.store, ClaudeTargets(str(self.instructions.parent), None))
        return reviewer.decide([Decision(action=action, ids=[rule_id], **fields)])[0].record["id"]

    def rules(self):
        return {key: record for key, record in self.store.read().records.items() if record["status"] in LIVE}

    def texts(self):
        return sorted(rule["correction"] for rule in self.rules().values())

    def edit_by_hand(self, rule_id, **fields):
        """With no fields, deletes the line."""
        path = Path(self.store.layout.record_file(self.store.read().homes[rule_id]))
        lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        kept = [{**line, **fields} if line["id"] == rule_id else line for line in lines]
        path.write_text("".join(json.dumps(line) + "\n" for line in kept if fields or line["id"] != rule_id))


@pytest.fixture
def remote(tmp_path, home):
    return BareRepository(tmp_path / "remote.git")


@pytest.fixture
def computer(tmp_path, remote):
    return lambda name: Computer(tmp_path / name, remote)


@pytest.fixture
def laptop(computer):
    return computer("laptop")


@pytest.fixture
def desktop(computer):
    return computer("desktop")


@pytest.fixture
def settle(laptop, desktop):
    def settle(first=laptop, second=desktop):
        for machine in (first, second, first):
            machine.sync()

    return settle


@pytest.fixture
def shared(laptop, desktop):
    """The id of a rule that both machines have."""
    rule_id = laptop.teach("Use tabs")
    laptop.sync()
    desktop.sync()
    return rule_id
