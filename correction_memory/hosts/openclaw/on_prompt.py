"""before_prompt_build: the host keeps nothing that we add, so every run gets its rules afresh."""

from __future__ import annotations

from typing import Any

from ...deliver import preamble
from ...deliver.session import brief_afresh, withdrawn_path_rules
from ..payload import text_at
from . import asking, chat, notices, on_turn_end, recipient
from .event import Event


def handle(event: Event) -> dict[str, Any]:
    asking.note_run(event)
    on_turn_end.recall_unfinished(event)
    context = event.context
    task = recipient.task_in(text_at(event.fields, "prompt"))
    spawn = recipient.spawn_of(event, task) if chat.is_subagent(event) else None
    audience = recipient.audience_of(event, spawn)
    withdrawn = withdrawn_path_rules(context, recipient.reader_of(event))
    if spawn:  # What the user said, and has not reviewed, is noted in the session that they said it in.
        context.join(spawn["origin"])
    rules = brief_afresh(context, audience, task)
    context.report_problems(context.store.index().problems)
    text = preamble.joined(rules, withdrawn, "" if spawn else notices.take_for_model(context.session))
    # The host puts the separator's last blank line between this and the prompt.
    return {"result": {"prependContext": text + preamble.SEPARATOR.rstrip("\n")}} if text else {}
