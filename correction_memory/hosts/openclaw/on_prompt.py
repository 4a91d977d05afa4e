"""before_prompt_build: the host keeps nothing that we add, so every run gets its rules afresh."""

from __future__ import annotations

from ...app.briefing import brief_afresh
from ...deliver import preamble
from ...deliver.audience import Audience
from ..payload import text_at
from . import asking, chat, notices, on_turn_end, recipient

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event


def handle(event: Event) -> dict[str, Any]:
    asking.note_run(event)
    on_turn_end.recall_unfinished(event)
    context = event.context
    task = recipient.task_in(text_at(event.fields, "prompt"))
    spawn = recipient.spawn_of(event, task) if chat.is_subagent(event) else None
    audience = Audience(
        recipient.names_of(event, spawn),
        None,
        loads=lambda path: _loads(event, path),
        in_group=chat.in_group(event),
    )
    if spawn:  # What the user said, and has not reviewed, is noted in the session that they said it in.
        context.join(spawn["origin"])
    rules = brief_afresh(context, audience, task)
    context.report_problems(context.store.index().problems)
    text = preamble.joined(rules, "" if spawn else notices.take_for_model(context.session))
    # The host puts the separator's last blank line between this and the prompt.
    return {"result": {"prependContext": text + preamble.SEPARATOR.rstrip("\n")}} if text else {}


def _loads(event: Event, path: str) -> bool:
    from .context_files import loads_whole

    return loads_whole(event, path)
