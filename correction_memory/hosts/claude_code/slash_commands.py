"""Our slash commands, as the prompt hook sees them: typed by the user, before any shell or model has."""

from __future__ import annotations

import os

from ...app.context import Context
from ...app.keeping import keep
from ...text.display import inert
from ...text.redact import redact
from .event import Event
from .folders import config_folder
from .scheduled import is_scheduled

REFLECT_ARGUMENTS = "reflect-arguments"
_NO_PASTES = "Nothing was kept: a paste does not count as your own words. Type the rule after /keep."
_PLUGIN = "/correction-memory:"


def run(event: Event, prompt: str) -> str | None:
    """A note for the model, or None if the prompt is not a command of ours."""
    word, *rest = prompt.split(maxsplit=1)
    name, arguments = word.removeprefix(_PLUGIN).removeprefix("/"), "".join(rest)
    if name not in ("keep", "reflect") or is_scheduled(event, prompt):
        return None
    if not word.startswith(_PLUGIN) and _user_has_own(event.context, name):
        return None
    if name == "reflect":
        # The command's helper picks these up, so that they never pass through a shell line.
        event.context.session.set(REFLECT_ARGUMENTS, {"arguments": redact(arguments[:20_000])})
        return ""
    result = _NO_PASTES if "<pasted_content" in arguments else keep(event.context, arguments)
    event.context.messages.append(result)
    return f"correction-memory ran /keep, and showed the user this: {inert(result)}"


def _user_has_own(context: Context, name: str) -> bool:
    """A command of the user's own wins the plain name."""
    homes = [config_folder(context.environ, context.home)]
    if context.project:
        homes.append(os.path.join(context.project.checkout, ".claude"))
    places = (("commands", f"{name}.md"), ("skills", name, "SKILL.md"))
    return any(os.path.isfile(os.path.join(home, *place)) for home in homes for place in places)
