"""Scheduled prompts look typed to the prompt hook, so we remember them from when they were set up."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable

from ...store import jsonl
from ...store.sessions import Session
from .event import Event

_NOTE = "scheduled"
_TRANSCRIPT_TAIL_BYTES = 65536


def remember(event: Event, prompts: Iterable[object], *, durable: bool = False) -> None:
    session = _all_sessions(event) if durable else event.context.session
    known = {note.get("checksum") for note in session.added(_NOTE)}
    for checksum in {_checksum(prompt) for prompt in prompts if isinstance(prompt, str)} - known:
        session.add(_NOTE, {"checksum": checksum})


def is_scheduled(event: Event, prompt: str) -> bool:
    notes = [*event.context.session.added(_NOTE), *_all_sessions(event).added(_NOTE)]
    return {"checksum": _checksum(prompt)} in notes or _fired(event.text("transcript_path"), prompt)


def _all_sessions(event: Event) -> Session:
    """For tasks that outlive the session that made them."""
    return Session(event.context.store.layout, "all-sessions")


def _checksum(prompt: str) -> int:
    return zlib.crc32(prompt.strip().encode("utf-8", "replace"))


def _fired(transcript: str, prompt: str) -> bool:
    """Catches a task that was set up before we were installed."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
            rows = [jsonl.loads(line.decode()) for line in file if b'"scheduled_task_fire"' in line]
    except (OSError, ValueError):
        return False
    return any(isinstance(row, dict) and row.get("prompt") == prompt for row in rows)
