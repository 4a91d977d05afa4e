"""`$keep` and `$reflect`. Codex has no commands for plugins, and the model's shell cannot write the store."""

from __future__ import annotations

import re

from ...commands.chat_reply import Reply
from ...commands.keeping import keep
from ...context import Context

# Codex completes `$keep` to the skill's full name.
_COMMAND = r"(?s)\s*[$/](?:correction-memory:)?(keep|reflect)(?:\s+(.*))?"


def answer_to(context: Context, prompt: str) -> Reply | None:
    """None if the prompt is no command of ours."""
    if not (command := re.fullmatch(_COMMAND, prompt)):
        return None

    words = (command[2] or "").strip()
    if command[1] == "keep":
        return Reply(respelt(keep(context, words)))
    try:
        from ...commands.reflecting import reflect

        answer = reflect(context, words, has_model=False)
    except ImportError:
        return Reply(context.redo_with_packages())
    return Reply(respelt(answer.text), for_user_alone=answer.for_user_alone)


def respelt(text: str) -> str:
    """With our commands as they are typed here."""
    return re.sub(r"(?<![^\s`(])/(keep|reflect)\b(?![/.-]\w)", r"$\1", text)
