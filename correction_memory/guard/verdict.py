"""What the guards make of a call or a turn, and how the agent and the user are told."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..store.records import Rule
from ..text.display import inert, quoted, shorten
from .call import Guard, GuardError, ToolCall
from .check import phrase
from .kinds import LEVELS, Match, either

_OPENINGS = {
    "warn": "This call goes against a rule from the user",
    "ask": "This call needs the user's consent, since it goes against their rule",
    "block": "Refused, since this call goes against a rule from the user",
}
_NOBODY_TO_ASK = "They cannot be asked from this run, so it did not run. Follow the rule, or report why not."
_WAY_PAST = "If the user wants it anyway, they can type `/allow`."
_OWN_RULES = "Only the user changes the rules and guards of correction-memory, and this call {}."
_MOST_QUOTED = 3


class Hit(NamedTuple):
    """One guard's objection."""

    rule: Rule
    guard: Guard
    advice: str = ""  # What is missing, where the session knows better than the guard's keys do.
    level: str = ""  # Where it differs from the guard's own.
    matches: Sequence[Match] = ()
    doubt: str = ""  # Why the call could not be checked, if that is the objection.

    @property
    def strictness(self) -> str:
        return self.level or str(self.guard["level"])


def unchecked(rule: Rule, guard: Guard, error: GuardError) -> Hit:
    """Returns the objection to a call that is too large to check: the user decides."""
    advice = f"It could not be checked against that rule: {error}. Smaller calls can be."
    return Hit(rule, guard, advice, "warn" if guard["level"] == "warn" else "ask", doubt=str(error))


class Verdict:
    """`tampering` says how the call would change our own rules, if it would."""

    def __init__(self, call: ToolCall, hits: Sequence[Hit], tampering: str = "") -> None:
        self.call = call
        self.tampering = tampering
        self.hits = sorted(hits, key=lambda hit: LEVELS.index(hit.strictness), reverse=True)
        levels = [hit.strictness for hit in hits]
        if tampering:
            levels.append("ask")
        self.level: str = max(levels, key=LEVELS.index)

    def rules(self) -> list[tuple[str, Rule]]:
        """Returns each rule once, with its strictest level. A rule speaks for the copies merged into it."""
        return [(hit.strictness, hit.rule) for hit in self._leading_hits()]

    def answer(self, *, can_ask: bool = True) -> tuple[str, str]:
        """Returns the level, and the reason for the agent. Where nobody can be asked, the call is refused."""
        if self.level == "ask" and not can_ask:
            return "block", f"{self.reason()} {_NOBODY_TO_ASK} {_WAY_PAST}"
        return self.level, self.reason()

    def reason(self, level: str | None = None) -> str:
        """Gives the rules' own words, with the way forward, so that the agent recovers by itself."""
        level = level or self.level
        sentences = []
        if self.tampering:
            sentences.append(_OWN_RULES.format(self.tampering))
        if self.hits:
            sentences.append(self._explained(_OPENINGS[level]))
        if level == "block":
            sentences.append(_WAY_PAST)
        return " ".join(sentences)

    def question(self) -> str:
        """Gives the text of a dialog, which the user reads."""
        sentences = []
        if self.tampering:
            sentences.append(f"Only you change your rules, and this call {self.tampering}.")
        for hit in self._leading_hits()[:_MOST_QUOTED]:
            rule = quoted(hit.rule["correction"], 200)
            if hit.doubt:
                sentences.append(f"This call could not be checked against your rule {rule}: {hit.doubt}.")
            else:
                sentences.append(f"This goes against your rule {rule}{_shortfall(hit.guard)}.")
        sentences.append("Allow it this once?")
        if self.hits:
            sentences.append("(To be asked less, type `/allow session` or `/allow always` afterwards.)")
        return " ".join(sentences)

    def sending_back(self, *, is_subagent: bool) -> str:
        text = self._explained("Not finished, by a rule from the user")
        text += " Only the user can lift it, with `/allow session`."
        if is_subagent:
            text += " Then give your whole report again: only your last message is passed on."
        return text

    def after_the_call(self) -> str:
        """Tells the agent of a forbidden change that showed only once the call had run."""
        return self._explained("That call changed files against a rule from the user")

    def afterwards(self) -> str:
        """Tells the agent in its next turn, where it could not be sent back."""
        return self._explained("Your last turn ended against a rule from the user")

    def for_user(self) -> str:
        return " ".join(
            f"The agent broke your rule {quoted(hit.rule['correction'], 120)} ({hit.rule['id']}): "
            f"{shorten(hit.advice if hit.guard.get('judge') else phrase(hit.guard), 480).rstrip('.')}."
            for hit in self._leading_hits()[:_MOST_QUOTED]
        )

    def _leading_hits(self) -> list[Hit]:
        rules = {hit.rule["id"]: hit.rule for hit in self.hits}
        strictest: dict[str, Hit] = {}
        for hit in self.hits:
            rule = rules.get(hit.rule["merged_into"] or "", hit.rule)
            strictest.setdefault(rule["id"], hit._replace(rule=rule))
        return list(strictest.values())

    def _explained(self, opening: str) -> str:
        named = [hit.rule for hit in self._leading_hits()[:_MOST_QUOTED]]
        rules = "; ".join(f'"{inert(rule["correction"])}" (rule {rule["id"]})' for rule in named)
        ways = (hit.advice or _way_forward(hit.guard) for hit in self.hits if hit.rule in named)
        return " ".join([f"{opening}: {rules}.", *map(inert, filter(None, dict.fromkeys(ways)))])


def _shortfall(guard: Guard) -> str:
    if guard.get("first_run"):
        return f": no run of {either(guard['first_run'])} has passed since the last edit"
    return ": you did not ask for it" if guard.get("unless_asked") else ""


def _way_forward(guard: Guard) -> str:
    unwanted = guard.get("text") or guard.get("regex")
    if guard.get("unless_asked"):
        return "The user has not asked for this: leave it, or ask them first."
    if guard.get("reply"):
        return "Write your message again, " + (f"without `{unwanted}`." if unwanted else "as the rule says.")
    if guard.get("lacks"):
        return f"It must match `{guard['lacks']}`."
    if unwanted:
        return f"Leave out `{unwanted}`."
    if guard.get("except_in"):
        return f"It may name only files within {either(guard['except_in'])}."
    if guard.get("read"):
        return "Do without that file, or ask the user for what you need from it."
    if guard.get("new") is False:
        return "Leave the existing file as it is; you may add a new one."
    if guard.get("branch"):
        return f"Use a branch other than `{guard['branch']}`."
    return f"Find a way without {phrase(guard)}, or tell the user why there is none."
