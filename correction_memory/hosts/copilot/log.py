"""What the transcript and the input history tell a hook that no payload does. Either may be missing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...store.sessions import Note, Session
from ..payload import Json, object_at, parse_json, rows_in, size_of, stretch_of, text_at

_END_BYTES = 1 << 20
_WRITE_SECONDS = 1
_POLL_SECONDS = 0.02
_EXPANSION_SECONDS = 15


class News(NamedTuple):
    has_compacted: bool = False
    typed: Sequence[str] = ()  # What the user sent while the agent worked.
    feedback: Sequence[str] = ()  # What they typed in refusing a call.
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
        signs = (b'"steering"', b'"session.compaction_complete"', b"completed with exit code", b'"feedback"')
        rows = list(rows_in(self._path, last.offset, size - last.offset, *signs))
        results = [object_at(row, "data") for row in rows if row.get("type") == "tool.execution_complete"]
        return News(
            any(data.get("success") for data in _main_agents("session.compaction_complete", rows)),
            [text_at(data, "content") for data in _main_agents("user.message", rows) if self._is_new(data)],
            [text for row in rows if (text := self._feedback_in(row))],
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

    def _feedback_in(self, row: Json) -> str:
        text = text_at(object_at(row, "data").get("result"), "feedback")
        is_refusal = text and row.get("type") == "permission.completed"
        return text if is_refusal and _READ_TO.claim(self._session, text_at(row, "id")) else ""

    def _last_rows(self, sign: bytes) -> Iterable[Json]:
        return rows_in(self._path, -_END_BYTES, _END_BYTES, sign)


def follows_slash_command(config: str, prompt: str) -> bool:
    """Tells whether the prompt is the host's own text for a command just typed, such as /init or /plan."""
    path = os.path.join(config, "command-history-state.json")
    typed = (parse_json(stretch_of(path, 0, _END_BYTES)) or {}).get("commandHistory")
    if not isinstance(typed, list) or not typed or prompt in typed:
        return False
    is_command = str(typed[0]).startswith("/") and typed[0] not in ("/exit", "/quit")
    return is_command and time.time() - os.path.getmtime(path) < _EXPANSION_SECONDS


def _main_agents(kind: str, rows: Iterable[Json]) -> list[Json]:
    return [object_at(row, "data") for row in rows if row.get("type") == kind and not row.get("agentId")]
