"""SessionStart: at start-up, resume, fork, clear and after compaction."""

from __future__ import annotations

from typing import Any

from ...capture.listener.privacy import disclose_once
from ...deliver.session import remind, start_main
from ..payload import NO_USER, reply
from . import rewinds
from .audiences import main_audience
from .authorship import has_user, mark_agents_shell
from .event import Event


def handle(event: Event) -> dict[str, Any]:
    context, source = event.context, event.text("source")
    mark_agents_shell(event)
    if not has_user(event):
        context.messages.append(NO_USER)
    # Such a conversation still holds what it was told, some of which may have been withdrawn since.
    remembers = source in ("resume", "fork")
    rules = start_main(context, main_audience(event), remembers=remembers, is_copy=source == "fork")
    if remembers and rules:
        rewinds.watch(event)
    if source != "compact" and (message := remind(context)):
        context.messages.append(f"correction-memory: {message}")
    if context.is_listening:
        # Print mode shows no message of a hook's, so it must not use up the one telling.
        audience = "claude-print" if context.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" else "claude"
        if message := disclose_once(context.store, audience):
            context.messages.append(f"correction-memory: {message}")
    return reply("SessionStart", additionalContext=rules)
