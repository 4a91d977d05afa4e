"""Where everything lies under a workspace."""

from __future__ import annotations

import os

from ..text import files

TEAM_FILE = ".corrections.toml"

PENDING = ".state/pending.jsonl"
REJECTED = ".state/rejected.jsonl"


class Layout:
    def __init__(self, root: str) -> None:
        self.root = root
        self.settings = os.path.join(root, "correction-memory.toml")
        self.rules = os.path.join(root, "memory", "corrections")
        self.state = os.path.join(self.rules, ".state")
        state = self.state + os.sep
        self.lock = state + "lock"
        self.intent = state + "intent.jsonl"
        self.staging = state + "staging.jsonl"
        self.journal = state + "journal.jsonl"
        self.contexts = state + "context.jsonl"
        self.purged = state + "purged.jsonl"
        self.faults = state + "faults.jsonl"
        self.folders = state + "folders.jsonl"
        self.numbers = state + "numbers.jsonl"
        self.parked = state + "parked"
        self.evidence = state + "evidence"
        self.sessions = state + "sessions"
        self.heartbeats = state + "heartbeats"
        self.cache = state + "cache"

    def record_file(self, name: str) -> str:
        return self.rules + os.sep + name.replace("/", os.sep)

    def rule_files(self) -> list[str]:
        # Dot files are editors' locks and macOS's resource forks.
        names = files.listing(self.rules)
        return [name for name in names if name[-6:].lower() == ".jsonl" and name[0] != "."]

    def signature(self) -> tuple[object, ...]:
        """Changes whenever any record may have, by our hand or the user's."""
        names = [*self.rule_files(), PENDING, REJECTED]
        stamps = [(name, files.stamp(self.record_file(name))) for name in names]
        return (*stamps, files.stamp(self.intent), *files.listing(self.parked))

    def prepare(self, folder: str | None = None) -> None:
        """Creates the private state folder, and `folder` inside it."""
        ignore = os.path.join(self.state, ".gitignore")
        if not os.path.exists(ignore) or not os.path.getsize(ignore):
            os.makedirs(self.state, 0o700, exist_ok=True)
            # Appended: a temporary file could be cleared from under us by whoever has the lock.
            files.append(ignore, b"*\n", durable=False)
        if folder and not os.path.isdir(folder):
            self.prepare(os.path.dirname(folder))
            os.makedirs(folder, 0o700, exist_ok=True)
