"""What happens to the user's words. Most prompts end here, having imported nothing that stores."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..context import Context
from ..store.sessions import HEARD_BEFORE, JUST_HEARD
from .capturing import capture
from .detect import hear, why_no_order
from .extract import Candidate
from .listener import handover
from .listener.privacy import is_ignored
from .live_rules import hear_about_rules
from .own_words import own_words

# A prompt can take a rule back only with one of these, or a word from each half of a pair below.
_LIFTING = [f"{be} {ok}" for be in (" is", " are", "'s", "’s", " now") for ok in ("fine", "ok", "allowed")]
_TAKING_BACK = (
    ((" rule",), ("forget", "drop", "remove", "delete", "retire", "scrap", "cancel")),
    (("规则",), ("忘掉", "取消", "删除")),
    (("you can ", "you may "), (" now", " again")),
    ((" mind ",), ("don", "no longer")),
    (("可以",), ("现在", "以后")),
)
_LONGEST_RETRACTION = 1000


class Heard:
    """`notice` is for the user and `note` for the model. Either may be empty."""

    def __init__(self, notice: str = "", note: str = "") -> None:
        self.notice = notice
        self.note = note
        self.is_handed_over = False  # To the listener.


def hear_prompt(context: Context, text: str, is_new: Callable[[], bool], *, can_wait: bool = True) -> Heard:
    """`is_new` says whether the user typed this just now. It is asked only if there is something to do.

    `can_wait`: a notice that waits for the listener would still reach the user in this turn.
    """
    detection, refusal = hear(context.store, text), why_no_order(context.store, text)
    if detection.problem:
        context.fault(detection.problem)
    candidates = detection.candidates
    may_take_back = _may_take_back(text)
    if not (candidates or refusal or may_take_back or context.is_listening):
        _move_on(context, text, may_correct=detection.passes_gate)
        return Heard()
    if not is_new():
        return Heard()
    _move_on(context, text, may_correct=detection.passes_gate or bool(candidates))
    about_rules = ""
    if candidates or may_take_back:
        about_rules, candidates = hear_about_rules(context, text if may_take_back else "", candidates)
    facts: dict[str, object] = {"spoke_of_rules": bool(about_rules)}
    heard = _capture(context, candidates, text, facts, is_due=detection.passes_gate, can_wait=can_wait)
    heard.notice = " ".join(filter(None, [refusal, about_rules, heard.notice]))
    return heard


def hear_feedback(context: Context, text: str, refused: str, subagent: str = "") -> Heard:
    """What the user typed when they turned down a call, which `refused` describes."""

    about_rules, candidates = hear_about_rules(context, "", hear(context.store, text).candidates)
    for candidate in candidates:
        candidate.issue = candidate.issue or refused
        if subagent and not candidate.agent:
            candidate.agent, candidate.target = subagent, "agent"
    facts: dict[str, object] = {"spoke_of_rules": bool(about_rules), "refused": refused, "subagent": subagent}
    heard = _capture(
        context, candidates, text, facts, is_due=not is_ignored(context.store, text), can_wait=True
    )
    heard.notice = f"{about_rules} {heard.notice}".strip()
    return heard


def _may_take_back(text: str) -> bool:
    if len(text) > _LONGEST_RETRACTION:
        return False
    has = text.lower().__contains__
    pairs = (any(map(has, first)) and any(map(has, second)) for first, second in _TAKING_BACK)
    return any(map(has, _LIFTING)) or any(pairs)


def _move_on(context: Context, text: str, *, may_correct: bool) -> None:
    """So that `/keep` takes nothing old for what was just said. An agent's report changes no subject."""
    session = context.session
    if (session.get(JUST_HEARD) or session.get(HEARD_BEFORE)) and own_words(text):
        last = session.take(JUST_HEARD)
        session.set(HEARD_BEFORE, None if may_correct else last)


def _capture(
    context: Context,
    candidates: Sequence[Candidate],
    text: str,
    facts: dict[str, object],
    *,
    is_due: bool,
    can_wait: bool,
) -> Heard:
    """The detector's captures are stored at once, so that nothing depends on the listener's answer."""
    heard = Heard()
    if candidates:
        captured = capture(context, candidates, "rejection" if "refused" in facts else "typed", text)
        heard, records = Heard(captured.notice, captured.note), [each.record for each in captured.taken]
        # What is live already is not the listener's to change.
        is_due = is_due and all(r["status"] == "pending" and not r["auto_stored"] for r in records)
        facts["captures"] = [each.record["id"] for each in captured.taken if each.kind == "new"]
        facts["counted"] = [each.record["id"] for each in captured.taken if each.kind != "new"]
        facts["announced"] = captured.announced
    if context.is_listening:
        _hand_over(context, heard, text, {**facts, "channel": context.channel}, is_due, can_wait)
    return heard


def _hand_over(
    context: Context, heard: Heard, text: str, facts: dict[str, object], is_due: bool, can_wait: bool
) -> None:

    overdue, held = handover.take_notice(context), heard.notice if can_wait else ""
    if key := handover.key_of(text):
        last = {"key": key, "channel": context.channel, "refused": facts.get("refused", "")}
        context.session.set(handover.LAST_TYPED, last)
        heard.is_handed_over = is_due and handover.hand_over(context, key, facts, held)
    heard.notice = f"{overdue} {'' if heard.is_handed_over and held else heard.notice}".strip()
