"""What happens to the user's words. Most prompts end here, having imported nothing that stores."""

from __future__ import annotations

from ..capture.hearing import hear, why_no_order
from ..store.sessions import JUST_HEARD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .context import Context

# A prompt with none of these takes no rule back, and need not pay for a closer look.
_TAKING_BACK = (
    " fine",
    " ok now",
    " okay now",
    "allowed",
    " rule",
    "you can ",
    "you may ",
    " mind ",
    "可以",
    "规则",
)
_LONGEST_RETRACTION = 1000


class Heard:
    """`notice` is for the user and `note` for the model. Either may be empty."""

    def __init__(self, notice: str = "", note: str = "") -> None:
        self.notice = notice
        self.note = note


def hear_prompt(context: Context, text: str, is_new: Callable[[], bool]) -> Heard:
    """`is_new` says whether the user typed this just now. It is asked only if there is something to do."""
    detection = hear(context.store, text)
    if detection.problem:
        context.fault(detection.problem)
    candidates, refusal = detection.candidates, why_no_order(context.store, text)
    may_take_back = len(text) <= _LONGEST_RETRACTION and any(map(text.lower().__contains__, _TAKING_BACK))
    if not (candidates or refusal or may_take_back):
        context.session.take(JUST_HEARD)
        return Heard()
    if not is_new():
        return Heard()
    context.session.take(JUST_HEARD)
    from .live_rules import hear_about_rules

    about_rules, candidates = hear_about_rules(context, text if may_take_back else "", candidates)
    notice = note = ""
    if candidates:
        from .capturing import capture

        notice, note = capture(context, candidates, "typed", text)
    return Heard(" ".join(filter(None, [refusal, about_rules, notice])), note)


def hear_feedback(context: Context, text: str, refused: str, subagent: str = "") -> Heard:
    """What the user typed when they turned down a call, which `refused` describes."""
    from .capturing import capture
    from .live_rules import hear_about_rules

    about_rules, candidates = hear_about_rules(context, "", hear(context.store, text).candidates)
    for candidate in candidates:
        candidate.issue = candidate.issue or refused
        if subagent and not candidate.agent:
            candidate.agent, candidate.target = subagent, "agent"
    notice, note = capture(context, candidates, "rejection", text) if candidates else ("", "")
    return Heard(f"{about_rules} {notice}".strip(), note)
