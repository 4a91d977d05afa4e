"""The two orders that store a rule at once: "Note that Agent: wrong — right" and "remember: ..."."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..text.display import MAX_TEXT
from . import tokens
from .addressee import addressed
from .agent_names import could_be_agent, is_agent, stored_name
from .candidate import Candidate
from .model import UNMARKED_CEILING
from .shape import Shape

_ORDERED = 0.99

_PLEASE = r"(?is)(?:please[\s,]+|请|請)?"
_REMEMBER = _PLEASE + r"(?:remember(?:\s+this)?|记住|記住)\s*[:：︰﹕]\s*(\S.*)"
# A colon with no space after it may be part of the name, as in plugin:reviewer.
_NOTE = _PLEASE + (
    r"(?:note\s+that[,:]?\s+(?:the\s+)?|(?:注意|记住|記住|记录|記錄|记下|記下)[\s,，:：]*|note\s+that)"
    r"[\[`*\"“]{0,2}(?P<name>@?\w[\w.-]{0,63}(?::[\w.-]{1,64}(?=[\]`*\"”]{0,2}\s?[:：])){0,2})"
    r"(?P<called_agent> (?:sub)?agent| ?代理)?[\]`*\"”]{0,2}"
    r"(?:\s?[:：︰﹕]|\s?[—–―]+|\s--?\s)\s*(?P<rest>\S.*)"
)
# Strongest first. A hyphen needs space on both sides, which leaves date-fns and --force alone.
_SEPARATORS = (
    r"[—―⸺﹘]+|\s[–−‒‐‑－]\s",
    r"\s-\s",
    r"\s(?:---?|--?>|=>|→)\s",
    r"(?<!\d)[–−‒－]+|(?<=[^\x00-\x7f])-+(?=[^\x00-\x7f])|(?<=\w)--(?=\w)",
)
_OPEN_A_REASON = "we you i it its that thats they because otherwise 会 會 因 否 你 我".split()
_COLON = r":\s|："


def parse_order(message: str, agents: Collection[str], *, alone: bool) -> Candidate | None:
    """Read a message as an order. One that comes with a paste or another request is left for review."""
    if len(message) > MAX_TEXT or message.endswith(("?", "？")) or _goes_on(message):
        return None
    candidate = _note(message, agents) or _remember(message, agents)
    if not candidate or not any(map(str.isalnum, candidate.correction)):
        return None
    if not (alone and candidate.ordered):
        candidate.ordered = False
        candidate.confidence = UNMARKED_CEILING
    return candidate


def opens_as_order(opening: str, agents: Collection[str]) -> bool:
    return bool(_note(opening, agents) or _remember(opening, agents))


def _goes_on(message: str) -> bool:
    """Say whether something that is no part of the rule follows it."""
    if re.search(r"[^\s:：]\s*\n\s*\n", message):
        return True
    later = (Shape(blanked) for _, blanked in tokens.sentences(message)[1:])
    return any(shape.question or shape.is_new_request() for shape in later)


def _remember(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_REMEMBER, message)
    if not found:
        return None
    order = Candidate(pattern="explicit_correction", confidence=_ORDERED, correction=found[1], ordered=True)
    order.for_good = True
    return addressed(order, [found[1]], agents)


def _note(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_NOTE, message)
    if not found:
        return None
    name, rest = found["name"], found["rest"]
    known = bool(found["called_agent"]) or is_agent(name, agents)
    issue, correction = _split(rest, (*_SEPARATORS, _COLON) if known else _SEPARATORS)
    if not (known or (issue and could_be_agent(name, issue))):
        return None
    agent, ordered = stored_name(name, agents), bool(issue)
    if issue and _is_rule_then_reason(Shape(issue), Shape(correction)):
        issue, correction = "", rest
    return Candidate(
        pattern="explicit_correction",
        confidence=_ORDERED,
        issue=issue,
        correction=correction,
        agent=agent,
        target="agent" if agent else "memory",
        personal=True,
        ordered=ordered,
    )


def _is_rule_then_reason(first: Shape, second: Shape) -> bool:
    """In "never push to main — you did it twice", the second half alone would be no rule."""
    if not first.clauses or not second.clauses:
        return False
    head, following = first.clauses[0][0], second.clauses[0][0]
    if following == "not":
        return head == "use"
    explains = second.words[0] in _OPEN_A_REASON
    return head in ("never", "always", "dont", "stop", "avoid") and explains and "should" not in second.tags


def _split(text: str, separators: tuple[str, ...]) -> tuple[str, str]:
    """Part what was wrong from what is right, at a separator outside quotes and code."""
    blanked = tokens.blank_quotes(text)
    for separator in separators:
        if found := re.search(separator, blanked):
            return text[: found.start()].strip(), text[found.end() :].strip()
    return "", text
