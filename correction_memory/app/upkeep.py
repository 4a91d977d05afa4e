"""Erasing old prompts as a session starts."""

from __future__ import annotations

import os

from ..errors import StoreError
from ..store.retention import shortened
from ..system import files
from ..text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.store import Store


def erase_when_due(store: Store) -> None:
    """Looks once a day, and after the rules have changed. If it cannot write, it tries again later."""
    layout, today = store.layout, int(store.now() // DAY)
    marker, state = os.path.join(layout.state, "words-checked"), f"{today} {store.index().version}".encode()
    try:
        if os.path.exists(layout.contexts) and files.read(marker) != state:
            if shortened(store, store.read().records.values()) is not None:
                with store.transaction(wait=0) as transaction:
                    transaction.all()  # One that has read every record ends by erasing.
            files.replace(marker, state, durable=False)
    except (ImportError, OSError, StoreError):
        pass
