"""One workspace, for reading. Opening it reads nothing but the settings."""

from __future__ import annotations

from collections.abc import Callable

from .layout import Layout
from .lifecycle import status_of
from .records import Record, Status
from .settings import load_settings
from .snapshot import Snapshot, read_snapshot


class Reader:
    def __init__(self, root: str, now: Callable[[], float]) -> None:
        self.layout = Layout(root)
        self.now = now
        self.session_id = ""  # Whose decisions these are, so that `undo` takes back nobody else's.
        self.settings = load_settings(self.layout)

    def read(self) -> Snapshot:
        """Every record, without its context."""

        return read_snapshot(self.layout, self.settings)

    def status(self, record: Record) -> Status:

        return status_of(record, self.settings, self.now())
