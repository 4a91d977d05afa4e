"""What happens to the user's words. Most prompts end here, having imported nothing that stores."""

from __future__ import annotations

from ..capture.hearing import hear, why_no_order
from ..store.sessions import JUST_ANNOUNCED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .context import Context


class Heard:
    """`notice` is for the user and `note` for the model. Either may be empty."""

    def __init__(self, notice: str = "", note: str = "") -> None:
        self.notice = notice
        self.note = note


def hear_prompt(context: Context, text: str, is_new: Callable[[], bool]) -> Heard:
    """`is_new` says whether the user typed this just now. It is asked only if there is something to do."""
    candidates, refusal = hear(context.store, text).candidates, why_no_order(context.store, text)
    if not candidates and not refusal:
        context.session.take(JUST_ANNOUNCED)
        return Heard()
    if not is_new():
        return Heard()
    if not candidates:
        return Heard(refusal)
    from .capturing import capture

    notice, note = capture(context, candidates, "typed", text)
    return Heard(f"{refusal} {notice}".strip(), note)


def hear_feedback(context: Context, text: str, refused: str, subagent: str = "") -> Heard:
    """What the user typed when they turned down a call, which `refused` describes."""
    from .capturing import capture

    candidates = hear(context.store, text).candidates
    for candidate in candidates:
        candidate.issue = candidate.issue or refused
        if subagent and not candidate.agent:
            candidate.agent, candidate.target = subagent, "agent"
    return Heard(*capture(context, candidates, "rejection", text)) if candidates else Heard()
