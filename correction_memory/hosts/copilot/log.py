"""What the running session's transcript tells a hook that no payload does. A missing one tells nothing."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...store.sessions import Note, Session
from ..payload import Json, object_at, rows_in, size_of, text_at

_END_BYTES = 1 << 20
_WRITE_SECONDS = 1
_POLL_SECONDS = 0.02


class News(NamedTuple):
    has_compacted: bool = False
    typed: Sequence[str] = ()  # What the user sent while the agent worked.
    fetched: Sequence[str] = ()  # The output of commands that ended in the background.


class _Position(NamedTuple):
    offset: int


_READ_TO = Note("read-to", _Position)


class Log:
    def __init__(self, path: str, session: Session) -> None:
        self._path = path
        self._session = session

    def wait_for(self, timestamp: str) -> None:
        """Waits until it reaches this time. The host writes its rows in batches, a moment late."""
        deadline = time.monotonic() + _WRITE_SECONDS
        while size_of(self._path) and time.monotonic() < deadline:
            if any(text_at(row, "timestamp") >= timestamp for row in self._last_rows(b'"hook.start"')):
                return
            time.sleep(_POLL_SECONDS)

    def news(self, *, from_now: bool) -> News:
        """Returns what has happened since the last hook, to only one of several that run at once."""
        size = size_of(self._path)
        last = _READ_TO.get(self._session)
        _READ_TO.set(self._session, _Position(size))
        if from_now or not last or size <= last.offset:
            return News()
        signs = (b'"steering"', b'"session.compaction_complete"', b"completed with exit code")
        rows = list(rows_in(self._path, last.offset, size - last.offset, *signs))
        results = [object_at(row, "data") for row in rows if row.get("type") == "tool.execution_complete"]
        return News(
            any(data.get("success") for data in _main_agents("session.compaction_complete", rows)),
            [text_at(data, "content") for data in _main_agents("user.message", rows) if self._is_new(data)],
            [text_at(data.get("result"), "content") for data in results if "shellExecution" not in data],
        )

    def last_reply(self) -> str:
        messages = _main_agents("assistant.message", self._last_rows(b'"assistant.message"'))
        return text_at(messages[-1], "content") if messages else ""

    def stop_reason(self) -> str | None:
        """Returns the words with which any plugin's hook sent the agent back, at the last end of a turn."""
        ends = _main_agents("hook.end", self._last_rows(b'"agentStop"'))
        return text_at(ends[-1].get("output"), "reason").strip() if ends else None

    def _is_new(self, message: Json) -> bool:
        is_typed = message.get("delivery") == "steering" and not message.get("source")
        return is_typed and _READ_TO.claim(self._session, text_at(message, "messageId"))

    def _last_rows(self, sign: bytes) -> Iterable[Json]:
        return rows_in(self._path, -_END_BYTES, _END_BYTES, sign)


def _main_agents(kind: str, rows: Iterable[Json]) -> list[Json]:
    return [object_at(row, "data") for row in rows if row.get("type") == kind and not row.get("agentId")]
