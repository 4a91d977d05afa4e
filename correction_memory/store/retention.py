"""The words around a capture are kept while it is a rule or awaits review, and for 90 days after."""

from __future__ import annotations

from ..system import files
from ..text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..model.record import Record
    from .reader import Reader

KEPT_DAYS = 90


def erase_old_words(store: Reader, records: Iterable[Record]) -> None:
    """The caller holds the lock, and gives every record."""
    try:
        if (data := shortened(store, records)) is not None:
            files.replace(store.layout.contexts, data)
    except OSError:
        pass


def shortened(store: Reader, records: Iterable[Record]) -> bytes | None:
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
