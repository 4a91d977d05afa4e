"""Whether the host can put a guard's question to the owner.

It cannot in a run that no person started. It then refuses the call in its own words, without the rule.
"""

from __future__ import annotations

from ..payload import object_at, text_at
from . import chat, session_keys
from .event import Event

_UNATTENDED = "unattended"


def note_run(event: Event) -> None:
    """before_prompt_build. A tool call is not told that its run is a heartbeat or a subagent's report."""
    by_person = text_at(event.ctx, "trigger") == "user" and not object_at(event.ctx, "inputProvenance")
    if not by_person and not _never_attended(event):
        event.context.session.set(_UNATTENDED, {"run": text_at(event.ctx, "runId")})


def can_ask(event: Event) -> bool:
    if _never_attended(event):
        return False
    return bool(event.context.session.get(_UNATTENDED) != {"run": text_at(event.ctx, "runId")})


def _never_attended(event: Event) -> bool:
    return chat.is_subagent(event) or session_keys.is_scheduled(event.session_key)
