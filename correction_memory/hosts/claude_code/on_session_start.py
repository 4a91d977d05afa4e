"""SessionStart: at start-up, resume, clear and after compaction."""

from __future__ import annotations

from ...app.briefing import remind, start_main
from .audiences import main_audience
from .event import reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event


def handle(event: Event) -> dict[str, Any]:
    context, source = event.context, event.text("source")
    # A resumed conversation still holds what it was told, some of which may have been withdrawn since.
    rules = start_main(context, main_audience(event), remembers=source == "resume")
    if source != "compact" and (message := remind(context)):
        context.messages.append(f"correction-memory: {message}")
    return reply("SessionStart", additionalContext=rules)
