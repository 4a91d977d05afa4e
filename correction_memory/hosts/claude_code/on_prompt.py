"""UserPromptSubmit: captures corrections, runs `/keep`, and brings the main agent up to date."""

from __future__ import annotations

from typing import Any

from ...capture.hear import hear_prompt
from ...deliver.session import catch_up
from ...guard.session import note_message
from ..payload import reply, room_beside
from . import rewinds
from .audiences import main_audience
from .authorship import is_typed
from .event import Event
from .slash_commands import run


def handle(event: Event) -> dict[str, Any]:
    context, prompt, note = event.context, event.text("prompt"), None
    if prompt[:1] == "/" and is_typed(event):
        note = run(event, prompt)
    if note is None:
        note_message(context, prompt, lambda: is_typed(event))
        heard = hear_prompt(context, prompt, lambda: is_typed(event))
        context.messages += filter(None, [heard.notice])
        note = heard.note
    subject = "" if prompt[:1] == "<" else prompt  # What an agent reports is no new task.
    news = catch_up(
        context, main_audience(event), subject, room_beside(note), rewound=rewinds.has_rewound(event)
    )
    if news:
        rewinds.watch(event)
    return reply("UserPromptSubmit", additionalContext="\n\n".join(filter(None, [note, news])))
