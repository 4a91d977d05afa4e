"""UserPromptSubmit: captures corrections, runs `/keep`, and brings the main agent up to date."""

from __future__ import annotations

from ...app.briefing import catch_up
from ...app.guarding import note_message
from ...app.hearing import hear_prompt
from .audiences import main_audience
from .event import reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event


def handle(event: Event) -> dict[str, Any]:
    context, prompt, note = event.context, event.text("prompt"), None
    if prompt[:1] == "/":
        from .slash_commands import run

        note = run(event, prompt)
    if note is None:
        note_message(context, prompt, lambda: _is_typed(event, prompt))
        heard = hear_prompt(context, prompt, lambda: _is_typed(event, prompt))
        context.messages += filter(None, [heard.notice])
        note = heard.note
    news = catch_up(context, main_audience(event), "" if prompt.startswith("<task-notification") else prompt)
    return reply("UserPromptSubmit", additionalContext="\n\n".join(filter(None, [note, news])))


def _is_typed(event: Event, prompt: str) -> bool:
    from .scheduled import is_scheduled

    return not is_scheduled(event, prompt)
