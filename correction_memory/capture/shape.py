"""A sentence as clauses of word classes, in English order whatever its language."""

from __future__ import annotations

from correction_memory.capture import tokens
from correction_memory.capture.lexicon import lexicon_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def classes(names: str) -> frozenset[str]:
    """Make a set of word classes from their names."""
    return frozenset(names.split())


VERBS = classes("use act look conduct talk write follow")
# What may come before the word that sets a clause's mood.
_LEAD_INS = classes(
    "ack actually and but please wrong meant told marker memo stress future project again next forget"
)
_BREAKS = classes(", : and but")
_ARTICLES = classes("the a")
_MOODS = ("never", "always", "dont", "stop", "avoid", "prefer", "weuse")
_RULINGS = classes("never always dont stop avoid prefer weuse future every memo forget shouldnt myself")
_AFTER_A_PLAIN_NO = _LEAD_INS | classes("use dont never always stop weuse prefer i we you this lets not")


class Shape:
    """`clauses` hold the classes after the lead-ins, so each starts with its mood or its subject."""

    __slots__ = ("clauses", "leads", "question", "tags", "words")

    def __init__(self, sentence: str, carried: Collection[str] = ()) -> None:
        self.words = tokens.words(sentence)
        sequence = lexicon_for(sentence).tag(self.words)
        self.tags = {*sequence, *carried}
        self.question = "?" in self.tags or sentence.rstrip("!) ").endswith(("?", "？"))
        self.leads = set(carried)
        self.clauses: list[list[str]] = []
        unspaced = tokens.is_unspaced(sentence)
        start = 0
        for at, tag in enumerate(sequence):
            if tag in _BREAKS:
                self._add(sequence[start:at], unspaced)
                start = at
        self._add(sequence[start:], unspaced)

    def is_task(self) -> bool:
        """Say whether this opens by asking for a piece of work."""
        return self._head() in ("act", "look", "can", "lets", "want") and not self.lays_down_a_rule()

    def is_new_request(self) -> bool:
        """Say whether this, coming after a rule, turns to the day's work."""
        if self.lays_down_a_rule() or "rather" in self.tags:
            return False
        if self._head() in ("can", "lets", "wh") or "next" in self.leads:
            return True
        return (
            self.is_task() and "and" in self.leads and not self.tags.isdisjoint(("ui", "product", "broken"))
        )

    def is_condition(self) -> bool:
        """Say whether this says when something applies."""
        return self._head() in ("when", "if", "before", "after", "every", "unless", "for", "in")

    def lays_down_a_rule(self) -> bool:
        """Say whether a word in this forbids something, or makes it last."""
        return self._head() == "use" or not _RULINGS.isdisjoint(self.tags)

    def _head(self) -> str:
        return self.clauses[0][0] if self.clauses else ""

    def _add(self, clause: list[str], unspaced: bool) -> None:
        clause = [tag for tag in clause if tag not in _ARTICLES and tag != "," and tag != ":"]
        at = 0
        while at < len(clause) and _leads(clause, at):
            self.leads.add(clause[at])
            at += 1
        if at < len(clause):
            self.clauses.append(_mood_first(clause[at:], unspaced))


def _leads(clause: list[str], at: int) -> bool:
    tag = clause[at]
    following = clause[at + 1] if at + 1 < len(clause) else None
    if tag == "no":  # "no use pnpm" has a lead-in; "no emojis" does not.
        return following is None or following in _AFTER_A_PLAIN_NO
    if tag in _LEAD_INS:
        return True
    if tag in ("to", "that"):
        return at > 0
    return tag == "you" and following == "future"


def _mood_first(clause: list[str], unspaced: bool) -> list[str]:
    """Move the mood to the front: Chinese and Japanese put it after the topic, others after the verb."""
    if unspaced:
        at = next((clause.index(mood) for mood in _MOODS if mood in clause), 0)
        return clause[at:] + clause[:at]
    if len(clause) > 2 and clause[0] in VERBS and clause[1] in ("never", "always", "dont"):
        return [clause[1], clause[0], *clause[2:]]
    return clause
