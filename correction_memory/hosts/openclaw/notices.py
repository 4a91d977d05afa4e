"""Lines for the owner and for the model, held until a hook comes that can pass them on.

OpenClaw lets no hook speak to the user. On a chat channel, a line goes below the agent's next reply. The
terminal and the web interface show the model's own stream, so there the model is asked to repeat it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ...deliver.session import remind
from ...store.evidence import faults
from ...store.sessions import Session
from ...text.display import inert, shorten
from ...text.times import to_iso
from ..payload import text_at
from . import chat, messages
from .event import Event

_FOR_MODEL = "for-model"
_OFFER = "offer-"
_REMINDED = "reminded"
_DAY = 86400
_MOST_HELD = 3


def due(event: Event, session: Session) -> list[str]:
    """A session may last for months, so the reminder comes daily. Faults are told as they appear."""
    now, lines = event.context.store.now(), _new_faults(event)
    if abs(now - (session.get(_REMINDED) or {"at": 0})["at"]) >= _DAY:
        session.set(_REMINDED, {"at": now})
        lines.append(remind(event.context))
    return lines


def tell_owner(session: Session, message: dict[str, Any], lines: Sequence[str], offer: bool = False) -> None:
    """`message` is the owner's. Others who write to the agent directly may share the session."""
    channel, kind = messages.channel_of(message), _OFFER if offer else ""
    for line in (f"correction-memory: {line}" for line in lines if line):
        if channel == messages.CHANNEL:
            request = f"End your reply with this line for the user, as it is: {inert(line)}"
            _hold(session, kind + _FOR_MODEL, request)
        else:
            _hold(session, kind + _for_owner(channel, messages.sender_of(message)), line)


def withdraw_offers(session: Session) -> None:
    """A command is answered while the agent still works, so "not kept yet" could follow a /keep."""
    for name in session.names(_OFFER):
        session.take(name)


def tell_model(session: Session, line: str) -> None:
    if line:
        _hold(session, _FOR_MODEL, line)


def take_for_model(session: Session) -> str:
    return "".join(f"{line}\n" for line in _take_all(session, _FOR_MODEL))


def footer(event: Event) -> dict[str, Any]:
    """reply_payload_sending. The bridge puts the `footer` below the reply."""
    name = _for_owner(text_at(event.ctx, "channel"), text_at(event.ctx, "senderId"))
    lines = [] if chat.in_group(event) else _take_all(event.context.session, name)
    return {"footer": for_chat("\n".join(lines))} if lines else {}


def for_chat(text: str) -> str:
    """The host acts on [[directives]], images and MEDIA: paths in what it sends. Stored text stays text."""
    return text.replace("[[", "[ [").replace("![", "! [").replace("MEDIA:", "MEDIA :")


def _new_faults(event: Event) -> list[str]:
    layout = event.context.store.layout
    if not os.path.exists(layout.faults):
        return []

    owner = Session(layout, "openclaw-owner")
    since = max((owner.get("faults") or {"told": ""})["told"], to_iso(event.context.store.now() - _DAY))
    new = [
        fault for fault in faults(layout) if fault.get("hook") == event.context.hook and fault["ts"] > since
    ]
    if not new:
        return []
    owner.set("faults", {"told": new[-1]["ts"]})
    return [f"{shorten(new[-1]['message'], 400)} See `correction-memory doctor`."]


def _for_owner(channel: str, sender: str) -> str:
    return f"for-{channel}-{sender}"


def _hold(session: Session, name: str, line: str) -> None:
    session.set(name, {"lines": [*_take(session, name), line][-_MOST_HELD:]})


def _take_all(session: Session, name: str) -> list[str]:
    return [*_take(session, _OFFER + name), *_take(session, name)]


def _take(session: Session, name: str) -> list[str]:
    return list((session.take(name) or {}).get("lines", []))
