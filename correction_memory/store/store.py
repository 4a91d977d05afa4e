"""The door to one workspace. Opening it reads nothing but the settings."""

from __future__ import annotations

from .index import Index
from .layout import Layout
from .settings import load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

    from ..model.record import Record, Status
    from .snapshot import Snapshot
    from .transaction import Transaction


class Store:
    def __init__(self, root: str, now: Callable[[], float]) -> None:
        self.layout = Layout(root)
        self.now = now
        self.settings = load_settings(self.layout)

    def index(self) -> Index:
        """The quick view, for hooks."""
        return Index(self)

    def read(self) -> Snapshot:
        """Every record, without its context."""
        from .snapshot import read_snapshot

        return read_snapshot(self.layout, self.settings)

    def transaction(self, undo_label: str = "", *, wait: float = 10) -> AbstractContextManager[Transaction]:
        """Holds the lock, and writes all changes or none. With a label, `undo` can take them back."""
        from .transaction import open_transaction

        return open_transaction(self, undo_label, wait)

    def status(self, record: Record) -> Status:
        from ..model.lifecycle import status_of

        return status_of(record, self.settings, self.now())
