"""The door to one workspace: reading it, its index, and changing it."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from .index import Index
from .reader import Reader

if TYPE_CHECKING:
    from .transaction import Transaction


class Store(Reader):
    _index: Index | None = None

    def index(self) -> Index:
        """The quick view, for hooks."""
        if not (self._index and self._index.is_current()):
            self._index = Index(self)
        return self._index

    def transaction(self, undo_label: str = "", *, wait: float = 10) -> AbstractContextManager[Transaction]:
        """Holds the lock, and writes all changes or none. With a label, `undo` can take them back."""
        from .transaction import open_transaction

        return open_transaction(self, undo_label, wait)
