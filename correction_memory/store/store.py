"""The door to one workspace: reading it, its index, and changing it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from . import jsonl
from .index import Index
from .layout import Layout
from .lifecycle import status_of
from .records import Record, Status
from .settings import load_settings
from .snapshot import Snapshot, read_snapshot

if TYPE_CHECKING:
    from .transaction import Transaction


class Store:
    """Opening one reads nothing but the settings."""

    def __init__(self, root: str, now: Callable[[], float]) -> None:
        self.layout = Layout(root)
        self.now = now
        self.session_id = ""  # Whose decisions these are, so that `undo` takes back nobody else's.
        self.after_write: Callable[[], None] = lambda: None
        self.settings = load_settings(self.layout)
        self._index: Index | None = None

    def read(self) -> Snapshot:
        """Reads every record, without its context."""
        return read_snapshot(self.layout, self.settings)

    def status(self, record: Record) -> Status:
        return status_of(record, self.settings, self.now())

    def index(self) -> Index:
        """Returns the quick view that hooks use."""
        if not (self._index and self._index.is_current()):
            self._index = Index(self.layout, self.settings, self.now)
        return self._index

    def numbers(self) -> dict[str, int]:
        """Returns, by id, the numbers that rules have been given so far."""
        lines = jsonl.read_objects(self.layout.numbers)
        return {str(line.get("id")): line["number"] for line in lines if isinstance(line.get("number"), int)}

    def label(self, rule_id: str) -> str:
        """Returns a rule's number, such as R3, or its id until it has one."""
        number = self.numbers().get(rule_id)
        return f"R{number}" if number else rule_id

    def transaction(self, undo_label: str = "", *, wait: float = 10) -> AbstractContextManager[Transaction]:
        """Holds the lock, and writes all changes or none. With a label, `undo` can take them back."""
        from .transaction import open_transaction  # Most hooks change nothing.

        return open_transaction(self, undo_label, wait)
