"""Noticing that the conversation was rewound, which takes back what our hooks added. No hook fires for it.

A typed `/rewind` is in the host's input history by the next prompt. Any other way back shows only in the
transcript, as a prompt that does not follow the row before it, and so is seen one prompt later.
"""

from __future__ import annotations

import os

from ...text import files
from .event import Event
from .folders import config_folder

_NOTE = "rewinds"
_COMMANDS = (b'"display":"/rewind', b'"display":"/checkpoint', b'"display":"/undo')
_WINDOW_BYTES = 65536


def watch(event: Event) -> None:
    """Call on telling the main agent something in mid-session. Until then a rewind loses nothing."""
    if not event.context.session.get(_NOTE):
        _mark(event, event.text("prompt_id"), check=False)


def has_rewound(event: Event) -> bool:
    """Call at each prompt. It is true once for a rewind."""
    mark, turn = event.context.session.get(_NOTE), event.text("prompt_id")
    if not mark or (turn and turn == mark["turn"]):  # A message in mid-turn has the running turn's id.
        return False
    was_typed = _was_typed(event, mark["history"])
    _mark(event, turn, check=not was_typed)
    return was_typed or (mark["check"] and _branches(event, mark["transcript"], mark["turn"]))


def _mark(event: Event, turn: str, *, check: bool) -> None:
    paths = {"history": _history(event), "transcript": event.text("transcript_path")}
    sizes = {name: (files.stamp(path) or [0])[0] for name, path in paths.items()}
    event.context.session.set(_NOTE, {"turn": turn, "check": check, **sizes})


def _history(event: Event) -> str:
    return os.path.join(config_folder(event.context.environ, event.context.home), "history.jsonl")


def _was_typed(event: Event, since: int) -> bool:
    session = event.text("session_id").encode("utf-8", "replace")
    lines = _read(_history(event), since, 16 * _WINDOW_BYTES).splitlines()
    return any(command in line for line in lines if session in line for command in _COMMANDS)


def _branches(event: Event, near: int, turn: str) -> bool:
    rows = _read(event.text("transcript_path"), max(0, near - _WINDOW_BYTES), 2 * _WINDOW_BYTES)
    at = rows.find(f'"promptId":"{turn}"'.encode("utf-8", "replace"))
    start = rows.rfind(b"\n", 0, max(at, 0)) + 1
    previous = rows.rfind(b',"uuid":"', 0, start)
    if at < 0 or previous < 0:
        return False
    return rows[previous:start].split(b'"')[3] not in rows[start:at]


def _read(path: str, start: int, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(size)
    except OSError:
        return b""
