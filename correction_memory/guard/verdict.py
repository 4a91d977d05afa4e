"""What the guards make of a call or a turn, and how the agent and the user are told."""

from __future__ import annotations

from collections.abc import Sequence

from ..store.records import Rule
from ..text.display import inert, shorten
from .call import ToolCall
from .check import describe
from .kinds import LEVELS, either
from .watch import Entry

_OPENINGS = {
    "warn": "This call goes against a rule from the user",
    "ask": "This call needs the user's consent, since it goes against their rule",
    "block": "Refused, since this call goes against a rule from the user",
}
_NOBODY_TO_ASK = "They cannot be asked from this run, so it did not run. Follow the rule, or report why not."
_OWN_RULES = "Only the user changes the rules and guards of correction-memory, and this call {}."
_MOST_QUOTED = 3


class Verdict:
    """`tampering` says how the call would change our own rules, if it would."""

    def __init__(self, call: ToolCall, hits: Sequence[Entry], tampering: str = "") -> None:
        self.call = call
        self.hits = sorted(hits, key=lambda hit: -LEVELS.index(hit.guard["level"]))
        self.tampering = tampering
        levels = [hit.guard["level"] for hit in self.hits[:1]] + ["ask"] * bool(tampering)
        self.level: str = max(levels, key=LEVELS.index)

    def rules(self) -> list[tuple[str, Rule]]:
        """Each rule once, with its strictest level."""
        strictest: dict[str, tuple[str, Rule]] = {}
        for hit in self.hits:
            strictest.setdefault(hit.rule["id"], (hit.guard["level"], hit.rule))
        return list(strictest.values())

    def answer(self, *, can_ask: bool = True) -> tuple[str, str]:
        """The level and the reason. Where nobody can be asked, the call is refused."""
        if self.level == "ask" and not can_ask:
            return "block", f"{self.reason()} {_NOBODY_TO_ASK}"
        return self.level, self.reason()

    def reason(self, level: str | None = None) -> str:
        """In the rules' own words, with the way forward, so that the agent recovers by itself."""
        own = [_OWN_RULES.format(self.tampering)] if self.tampering else []
        return " ".join(own + ([self._explained(_OPENINGS[level or self.level])] if self.hits else []))

    def sending_back(self, *, is_subagent: bool) -> str:
        closing = "Then give your whole report again: only your last message is passed on."
        return f"{self._explained('Not finished, by a rule from the user')} {closing * is_subagent}".strip()

    def afterwards(self) -> str:
        """For the agent's next turn, where it could not be sent back."""
        return self._explained("Your last turn ended against a rule from the user")

    def for_user(self) -> str:

        first = {hit.rule["id"]: hit for hit in reversed(self.hits)}
        return " ".join(
            f'The agent broke your rule "{shorten(hit.rule["correction"], 120)}" ({rule_id}): '
            f"{shorten(describe(hit.guard), 160)}."
            for rule_id, hit in list(first.items())[:_MOST_QUOTED]
        )

    def _explained(self, opening: str) -> str:
        hit_ids = {hit.rule["id"] for hit in self.hits}
        quoted = [rule for _, rule in self.rules() if rule["merged_into"] not in hit_ids][:_MOST_QUOTED]
        rules = "; ".join(f'"{inert(rule["correction"])}" (rule {rule["id"]})' for rule in quoted)
        ways = dict.fromkeys(inert(_way_forward(hit)) for hit in self.hits if hit.rule in quoted)
        return " ".join([f"{opening}: {rules}.", *filter(None, ways)])


def _way_forward(hit: Entry) -> str:
    guard = hit.guard
    unwanted = guard.get("text") or guard.get("regex")
    if guard.get("then_run"):
        return f"Run {either(hit.wants)} now. If it fails, fix that or say that it failed."
    if guard.get("then_edit"):
        return f"Also update {either(guard['then_edit'])}."
    if guard.get("first_run"):
        return f"Run {either(hit.wants)} first, after your last edit, and try again once it has succeeded."
    if guard.get("unless_asked"):
        return "The user has not asked for this: leave it, or ask them first."
    if guard.get("reply"):
        return "Write your message again, " + (f"without `{unwanted}`." if unwanted else "as the rule says.")
    if guard.get("lacks"):
        return f"It must match `{guard['lacks']}`."
    if unwanted:
        return f"Leave out `{unwanted}`."
    return f"Use a branch other than `{guard['branch']}`." if guard.get("branch") else ""
