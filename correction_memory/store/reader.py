"""One workspace, for reading. Opening it reads nothing but the settings."""

from __future__ import annotations

from .layout import Layout
from .settings import load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..model.record import Record, Status
    from .snapshot import Snapshot


class Reader:
    def __init__(self, root: str, now: Callable[[], float]) -> None:
        self.layout = Layout(root)
        self.now = now
        self.settings = load_settings(self.layout)

    def read(self) -> Snapshot:
        """Every record, without its context."""
        from .snapshot import read_snapshot

        return read_snapshot(self.layout, self.settings)

    def status(self, record: Record) -> Status:
        from ..model.lifecycle import status_of

        return status_of(record, self.settings, self.now())
