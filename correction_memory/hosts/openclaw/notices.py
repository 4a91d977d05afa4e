"""Lines for the owner and for the model, held until a hook comes that can pass them on.

OpenClaw lets no hook speak to the user. On a chat channel, a line goes below the agent's next reply. The
terminal and the web interface show the model's own stream, so there the model is asked to repeat it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...context import Context
from ...deliver.session import remind
from ...store.evidence import faults
from ...store.sessions import Note, Session
from ...text.display import inert, shorten
from ...text.times import DAY, to_iso
from ..payload import NAME
from . import CHANNEL

_MODEL = "model"
_MOST_HELD = 3


class _Held(NamedTuple):
    lines: Sequence[str]


class _Told(NamedTuple):
    at: str


_NEWS = Note("for", _Held)
_OFFERS = Note("offer-for", _Held)
_REMINDED = Note("reminded", _Told)
_FAULTS = Note("faults", _Told)


def due(context: Context) -> list[str]:
    """A session may last for months, so the reminder comes daily. Faults are told as they appear."""
    now = context.store.now()
    lines = _new_faults(context)
    reminded = _REMINDED.get(context.session)
    if not reminded or not to_iso(now - DAY) < reminded.at < to_iso(now + DAY):
        _REMINDED.set(context.session, _Told(to_iso(now)))
        lines.append(remind(context))
    return lines


def is_fault(line: str) -> bool:
    """Such a line is logged, and comes with what is `due`."""
    return line.endswith(" doctor`.")


def tell_owner(
    session: Session, channel: str, sender: str, lines: Sequence[str], offer: bool = False
) -> None:
    """Others who write to the agent directly may share the session, so a line waits for this sender."""
    note = _OFFERS if offer else _NEWS
    for line in filter(None, lines):
        line = line if line.startswith(NAME) else f"{NAME}: {line}"
        if channel == CHANNEL:
            _hold(
                session, note, _MODEL, f"End your reply with this line for the user, as it is: {inert(line)}"
            )
        else:
            _hold(session, note, f"{channel}-{sender}", line)


def tell_model(session: Session, line: str) -> None:
    if line:
        _hold(session, _NEWS, _MODEL, line)


def take_for_owner(session: Session, channel: str, sender: str) -> list[str]:
    return _take(session, f"{channel}-{sender}")


def take_for_model(session: Session) -> str:
    return "".join(f"{line}\n" for line in _take(session, _MODEL))


def withdraw_offers(session: Session) -> None:
    """A command is answered while the agent still works, so "not kept yet" could follow a /keep."""
    _OFFERS.clear(session)


def for_chat(text: str) -> str:
    """The host acts on [[directives]], images and MEDIA: paths in what it sends. Stored text stays text."""
    return text.replace("[[", "[ [").replace("![", "! [").replace("MEDIA:", "MEDIA :")


def _new_faults(context: Context) -> list[str]:
    layout = context.store.layout
    owner = Session(layout, "openclaw-owner")
    told = _FAULTS.get(owner)
    since = max(told.at if told else "", to_iso(context.store.now() - DAY))
    new = [fault for fault in faults(layout) if fault.get("hook") == context.hook and fault["ts"] > since]
    if not new:
        return []
    _FAULTS.set(owner, _Told(new[-1]["ts"]))
    return [f"{shorten(new[-1]['message'], 400)} See `correction-memory doctor`."]


def _hold(session: Session, note: Note[_Held], reader: str, line: str) -> None:
    held = note.take(session, reader) or _Held([])
    note.set(session, _Held([*held.lines, line][-_MOST_HELD:]), reader)


def _take(session: Session, reader: str) -> list[str]:
    held = [note.take(session, reader) for note in (_OFFERS, _NEWS)]
    return [line for each in held if each for line in each.lines]
