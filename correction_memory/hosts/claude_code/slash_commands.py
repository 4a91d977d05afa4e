"""Our slash commands. Hooks do all their work, since a hook runs outside the sandbox and in every mode."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from ...commands.chat_reply import Reply
from ...commands.keeping import keep
from ...context import Context
from ...text.display import inert
from .event import Event
from .folders import config_folder
from .scheduled import is_scheduled

RECEIPT = "Sent to correction-memory. Without a note of its result, nothing was changed."
_NO_PASTES = "Nothing was kept: a paste does not count as your own words. Type the rule after /keep."
_PLUGIN = "/correction-memory:"
_BATCH = r"(?ms) cli chat (?P<verb>\w+)[^\n<]*(?:$|<<-? ?['\"]?(?P<end>\w+)[^\n]*\n(?P<text>.*?)^(?P=end)$)"


def command_in(event: Event, prompt: str) -> tuple[str, str] | None:
    """Its name and arguments, or None if the prompt is not a command of ours."""
    word, *rest = prompt.split(maxsplit=1)
    name, arguments = word.removeprefix(_PLUGIN).removeprefix("/"), "".join(rest)
    if name not in ("keep", "reflect") or is_scheduled(event, prompt):
        return None
    if not word.startswith(_PLUGIN) and _user_has_own(event.context, name):
        return None
    return name, arguments


def run(event: Event, prompt: str) -> str | None:
    """A note for the model, or None if the prompt is not a command of ours."""
    if not (command := command_in(event, prompt)):
        return None
    name, arguments = command
    if name == "reflect":
        return _reflect(event, arguments)
    result = _NO_PASTES if "<pasted_content" in arguments else keep(event.context, arguments)
    event.context.messages.append(result)
    return f"correction-memory ran /keep, and showed the user this: {inert(result)}"


def carry_out_batches(event: Event, calls: Iterable[dict[str, Any]]) -> str:
    """For finished calls that name our helper. One that was refused has no receipt, and does not count."""
    from ...commands.model_review import BATCHES, carry_out

    turn = "" if event.text("agent_id") else event.text("prompt_id")
    replies = [
        carry_out(event.context, turn, batch["verb"], batch["text"] or "")
        for call in calls
        if RECEIPT in str(call.get("tool_response"))
        for batch in re.finditer(_BATCH, str(call["tool_input"].get("command")))
        if batch["verb"] in BATCHES
    ]
    if not replies:
        return ""
    return _tell(event.context, Reply("\n".join(reply.text for reply in replies), replies[-1].task))


def _reflect(event: Event, arguments: str) -> str:
    try:
        from ...commands.model_review import begin

        return _tell(event.context, begin(event.context, event.text("prompt_id"), arguments))
    except ImportError:
        event.context.messages.append(problem := event.context.redo_with_packages())
        return f"correction-memory ran /reflect, and could only tell the user this: {problem}"


def _tell(context: Context, reply: Reply) -> str:
    """Print mode shows no message of a hook's, so there the model passes the answer on."""
    context.messages += filter(None, [reply.for_user()])
    return reply.for_model(is_seen=context.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0")


def _user_has_own(context: Context, name: str) -> bool:
    """A command of the user's own wins the plain name."""
    homes = [config_folder(context.environ, context.home)]
    if context.project:
        homes.append(os.path.join(context.project.checkout, ".claude"))
    places = (("commands", f"{name}.md"), ("skills", name, "SKILL.md"))
    return any(os.path.isfile(os.path.join(home, *place)) for home in homes for place in places)
