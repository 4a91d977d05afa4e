"""before_prompt_build: the host keeps nothing that we add, so every run gets its rules afresh."""

from __future__ import annotations

from ...deliver import preamble
from ...deliver.audience import Audience
from ...deliver.briefing import brief
from ...store.sessions import Session
from . import asking, chat, notices, recipient
from .event import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event


def handle(event: Event) -> dict[str, Any]:
    asking.note_run(event)
    store, index = event.store, event.store.index()
    task = recipient.task_in(text_at(event.fields, "prompt"))
    spawn = recipient.spawn_of(event, task) if chat.is_subagent(event) else None
    session = Session(store.layout, spawn["origin"]) if spawn else chat.own_session(event)
    audience = Audience(
        recipient.names_of(event, spawn),
        None,
        loads=lambda path: _loads(event, path),
        in_group=chat.in_group(event),
    )
    briefing = brief(store, index, audience, task, session)
    briefing.count(store)
    event.call.report_problems(session, index.problems)
    text = preamble.joined(briefing.text, "" if spawn else notices.take_for_model(session))
    # The host puts the separator's last blank line between this and the prompt.
    return {"result": {"prependContext": text + preamble.SEPARATOR.rstrip("\n")}} if text else {}


def _loads(event: Event, path: str) -> bool:
    from .context_files import loads_whole

    return loads_whole(event, path)
