"""The words around a capture are kept while it is a rule or awaits review, and for 90 days after."""

from __future__ import annotations

import os

from ..errors import StoreError
from ..system import files
from ..text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..model.record import Record
    from .reader import Reader
    from .store import Store

KEPT_DAYS = 90


def erase_when_due(store: Store) -> None:
    """Looks once a day, and after the rules have changed. If it cannot write, it tries again later."""
    layout, today = store.layout, int(store.now() // DAY)
    marker, state = os.path.join(layout.state, "words-checked"), f"{today} {store.index().version}".encode()
    try:
        if os.path.exists(layout.contexts) and files.read(marker) != state:
            if _shortened(store, store.read().records.values()) is not None:
                with store.transaction(wait=0) as transaction:
                    transaction.all()  # One that has read every record ends by erasing.
            files.replace(marker, state, durable=False)
    except (ImportError, OSError, StoreError):
        pass


def erase_old_words(store: Reader, records: Iterable[Record]) -> None:
    """The caller holds the lock, and gives every record."""
    try:
        if (data := _shortened(store, records)) is not None:
            files.replace(store.layout.contexts, data)
    except OSError:
        pass


def _shortened(store: Reader, records: Iterable[Record]) -> bytes | None:
    """What the file of contexts should hold, if that is not what it does."""
    from ..model.lifecycle import expires_at, last_said
    from ..system import jsonl

    by_id, now = {record["id"]: record for record in records}, store.now()
    old, new = jsonl.read_objects(store.layout.contexts), []
    for line in old:
        if record := by_id.get(line.get("id", "")):
            is_rejected = record["status"] == "rejected"
            ended = last_said(record) if is_rejected else expires_at(record, store.settings)
        else:  # Deleted by hand, at a time that nobody noted.
            line = {"missed_at": now, **line}
            ended = line["missed_at"]
        if now < ended + KEPT_DAYS * DAY:
            new.append(line)
    return None if new == old else jsonl.dump_lines(new)
