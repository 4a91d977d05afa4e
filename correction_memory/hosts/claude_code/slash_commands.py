"""Our slash commands, as the prompt hook sees them: typed by the user, before any shell or model has."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ...app.locate import record_first_write
from ...errors import CorrectionMemoryError
from ...store.sessions import Session
from ...system.project import Project
from ...text.display import inert
from ...text.redact import redact
from .folders import CHANNEL, config_folder
from .scheduled import is_scheduled

if TYPE_CHECKING:
    from ...hook import HookCall

REFLECT_ARGUMENTS = "reflect-arguments"
_PLUGIN = "/correction-memory:"


def run(call: HookCall, session: Session, project: Project | None, prompt: str) -> str | None:
    """A note for the model, or None if the prompt is not a command of ours."""
    word, *rest = prompt.split(maxsplit=1)
    name, arguments = word.removeprefix(_PLUGIN).removeprefix("/"), "".join(rest)
    if name not in ("keep", "reflect") or is_scheduled(call, session, prompt):
        return None
    if not word.startswith(_PLUGIN) and _user_has_own(call, project, name):
        return None
    if name == "reflect":
        # The command's helper picks these up, so that they never pass through a shell line.
        session.set(REFLECT_ARGUMENTS, {"arguments": redact(arguments[:20_000])})
        return ""
    result = _keep(call, session, project, arguments)
    call.messages.append(result)
    return f"correction-memory ran /keep, and showed the user this: {inert(result)}"


def _keep(call: HookCall, session: Session, project: Project | None, wording: str) -> str:
    if "<pasted_content" in wording:
        return "Nothing was kept: a paste does not count as your own words. Type the rule after /keep."
    try:
        from ...review.decide import Reviewer
        from ...review.keep import keep
        from .targets import ClaudeTargets

        reviewer = Reviewer(
            call.store, project, ClaudeTargets(config_folder(call.environ, call.home), project)
        )
        result = keep(reviewer, session, wording, CHANNEL)
    except CorrectionMemoryError as error:
        return f"Nothing was kept. {error}"
    except ImportError:
        from ...setup.first_use import why_not_ready

        call.check_environment()
        return f"Nothing was kept yet. {why_not_ready(call.home)}"
    record_first_write(call.home, call.workspace)
    return result


def _user_has_own(call: HookCall, project: Project | None, name: str) -> bool:
    """A command of the user's own wins the plain name."""
    homes = [config_folder(call.environ, call.home)]
    if project:
        homes.append(os.path.join(project.checkout, ".claude"))
    places = (("commands", f"{name}.md"), ("skills", name, "SKILL.md"))
    return any(os.path.isfile(os.path.join(home, *place)) for home in homes for place in places)
