"""`ask`, where a hook cannot ask: the call is refused, and the user's next message can allow it.

That holds until the call succeeds or they write again: one that the sandbox stopped is made a second time.
"""

from __future__ import annotations

from collections.abc import Callable

from ...guard.call import ToolCall
from ...store.sessions import Session
from ...text.terms import digest

_REFUSED, _ALLOWED = "refused-calls", "allowed-calls"
_CODE_LENGTH = 6
_AGREEING = frozenset(("yes", "ok", "okay", "sure", "please", "i"))


def is_allowed(session: Session, call: ToolCall) -> bool:
    return _mark(call) in (session.get(_ALLOWED) or ())


def is_any_allowed(session: Session) -> bool:
    return bool(session.get(_ALLOWED))


def use_up(session: Session, call: ToolCall) -> None:
    session.set(_ALLOWED, [mark for mark in session.get(_ALLOWED) or () if mark != _mark(call)])


def request(session: Session, call: ToolCall) -> str:
    """Notes the refusal, and returns the words that allow this call and no other."""
    session.add(_REFUSED, {"mark": _mark(call)})
    return f"allow {_mark(call)[:_CODE_LENGTH]}"


def hear(session: Session, prompt: str, is_typed: Callable[[], bool]) -> str:
    """A note for the model, if the prompt begins by allowing refused calls."""
    session.take(_ALLOWED)
    words = "".join(c if c.isalnum() else " " for c in prompt[:200].lower()).split()
    if "allow" not in words or not _AGREEING.issuperset(words[: words.index("allow")]):
        return ""
    refused = {note["mark"][:_CODE_LENGTH]: note["mark"] for note in reversed(session.added(_REFUSED))}
    if not (allowed := [refused[word] for word in words if word in refused]) or not is_typed():
        return ""
    session.set(_ALLOWED, allowed)
    return "correction-memory: the user allows the call that was refused. Make it again, exactly as it was."


def _mark(call: ToolCall) -> str:

    return digest(call.tool, call.cwd, call.command or ascii(call.given), length=32)
