"""What happens to a message of the user's. Most end here, before anything that stores is imported."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from .. import ask
from ..context import Context, Message, Said
from ..store.sessions import LAST_HEARD, LastHeard
from . import LISTENING, NOTICE, Listening, Notice, listener_news
from .detect import Detection, detect_with_settings

_LONGEST_LISTENING_SECONDS = 40
# "any is fine in test files" corrects nothing by itself, but may be an exception to a live rule.
_PERMISSION = r"(?i)[^?\n]{1,80} (?:is|are) (?:fine|ok|okay|allowed|acceptable)\b[^?\n]{0,80}"


class Heard(NamedTuple):
    notice: str = ""  # For the user.
    note: str = ""  # For the model.


class Captured(NamedTuple):
    notice: str = ""  # For the user.
    note: str = ""  # For the model.
    repeat: str = ""  # For the user, about a live rule that they complained was broken.
    new: Sequence[str] = ()  # Ids, as `counted` is.
    counted: Sequence[str] = ()
    announced: int = 0
    is_live: bool = False


class Job(NamedTuple):
    """All that the listener's process is told. It goes through a pipe, and is never stored."""

    text: str
    channel: str
    refused: str = ""
    subagent: str = ""
    captures: Sequence[str] = ()  # The ids of what the detector has just queued.
    counted: Sequence[str] = ()  # The ids of earlier records that this message has been counted for.
    announced: int = 0
    key: str = ""
    at: float = 0
    host: str = ""
    session: str = ""
    checkout: str = ""
    transcript: str = ""
    talk: Sequence[Message] = ()


def hear(context: Context, said: Said) -> Heard:
    """Store the detector's captures at once, and start the listener without waiting for it."""
    detection = detect_with_settings(context.store, said.text)
    if detection.problem:
        context.fault(detection.problem)
    if said.author == "driver":
        orders = [candidate for candidate in detection.candidates if candidate.ordered or candidate.for_good]
        detection = Detection(0, orders)
    elif said.words and not said.refused:
        _change_subject(context, may_correct=detection.passes_gate or bool(detection.candidates))
    overdue = listener_news(context, 0)
    captured = Captured()
    if detection.candidates or re.fullmatch(_PERMISSION, said.words):
        from .capturing import capture

        captured = capture(context, said, detection.candidates)
    is_feedback = bool(said.refused and said.words) and said.author == "user"
    is_due = detection.passes_gate or (is_feedback and context.store.settings.capture)
    notice = captured.notice
    # What is live already is not the listener's to change.
    if is_due and not captured.is_live and context.may_listen:
        notice = _start_listener(context, said, captured)
    return Heard("\n".join(filter(None, [overdue, captured.repeat, notice, detection.caveat])), captured.note)


def leave_notice(context: Context, job: Job, line: str) -> None:
    if line:
        quoted = job.captures[0] if job.captures else ""
        NOTICE.set(context.session, Notice(quoted, job.key, line), job.key)


def _start_listener(context: Context, said: Said, captured: Captured) -> str:
    """Return what to tell the user now.

    Where the end of this turn can still show a notice, the detector's is held back for it. The user then gets
    one notice, in the better words.
    """
    if not ask.can_ask(context, "listen"):
        return captured.notice and f"{captured.notice} {ask.offer_listener(context)}".rstrip()
    if ask.is_ignored(context.store.settings, said.text):
        return captured.notice
    from .. import background

    job = Job(
        said.words,
        context.channel,
        said.refused,
        said.subagent,
        captured.new,
        captured.counted,
        captured.announced,
        key=os.urandom(6).hex(),
        at=time.time(),
        host=context.host or "",
        session=context.session_id,
        checkout=context.project.checkout if context.project else "",
        transcript=context.transcript,
        talk=context.talk,
    )
    LISTENING.set(context.session, Listening(job.at + _LONGEST_LISTENING_SECONDS), job.key)
    if not LISTENING.get(context.session, job.key):
        return captured.notice
    held = captured.notice if said.can_wait else ""
    leave_notice(context, job, held)
    try:
        background.start(context, ["listen", "--job"], json.dumps(job).encode())
    except OSError:
        LISTENING.take(context.session, job.key)
    return "\n".join(filter(None, ["" if held else captured.notice, ask.disclose(context, "listen")]))


def _change_subject(context: Context, *, may_correct: bool) -> None:
    """`/keep` must take nothing old for what was just said."""
    if (last := LAST_HEARD.take(context.session)) and last.ids and not may_correct:
        LAST_HEARD.set(context.session, LastHeard(earlier=last.ids))
