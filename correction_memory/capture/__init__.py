"""Hears corrections in the user's words. Any hook may collect what the listener has left, so that is here."""

from __future__ import annotations

import time
from typing import NamedTuple

from ..context import Context
from ..store.sessions import Note

_POLL_SECONDS = 0.05


class Listening(NamedTuple):
    until: float


class Notice(NamedTuple):
    id: str  # A purge removes the notes that have its record's id.
    key: str
    line: str


# A listener's process holds the first note while it runs, and leaves its line for the user in the second.
LISTENING = Note("listening", Listening)
NOTICE = Note("notice", Notice)


def listener_news(context: Context, seconds: float) -> str:
    """Wait at most this long for the session's listeners, and return their lines for the user.

    For one that has not finished, the line is the detector's notice.
    """
    session = context.session
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(note.until > time.time() for note in LISTENING.all(session)):
        time.sleep(_POLL_SECONDS)
    notices = [NOTICE.take(session, notice.key) for notice in NOTICE.all(session)]
    return " ".join(notice.line for notice in notices if notice)
