"""What a prompt's hook leaves for the listener: that the user typed it, and what the detector made of it.

A prompt is known by its key. Its words come from the bridge, so no question ever waits on disk.
"""

from __future__ import annotations

import zlib
from typing import Any

from ...context import Context
from ..own_words import own_words

LAST_TYPED = "last-typed"  # For a bare `/keep`, whether or not the gate passed it.
_WAITING, _HELD = "listen-", "held-"


def key_of(text: str) -> str:
    """Empty for a text with none of the user's own words."""
    words = " ".join(own_words(text).split())
    return words and str(zlib.crc32(words.encode("utf-8", "replace")))


def hand_over(context: Context, key: str, facts: dict[str, Any], notice: str) -> bool:
    """Holds the detector's `notice` back, so that the user gets one. False if that cannot be recorded."""
    context.session.set(_WAITING + key, facts)
    if notice:
        quoted = next(iter(facts.get("captures", ())), "")  # A purge removes the notes with its id.
        context.session.set(_HELD + key, {"id": quoted, "notice": notice})
    return context.session.get(_HELD + key if notice else _WAITING + key) is not None


def is_any_waiting(context: Context) -> bool:
    return bool(context.session.names(_WAITING))


def take_facts(context: Context, key: str) -> dict[str, Any] | None:
    facts: dict[str, Any] | None = context.session.take(_WAITING + key)
    return facts


def take_notice(context: Context, key: str = "") -> str:
    """The one that was held for this prompt, or with no key for any. Only the first to ask gets it."""
    held = map(context.session.take, [_HELD + key] if key else context.session.names(_HELD))
    return " ".join([note["notice"] for note in held if note])
