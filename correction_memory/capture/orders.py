"""The two orders that store a rule at once: "Note that Agent: wrong — right" and "remember: ..."."""

from __future__ import annotations

import re

from correction_memory.capture.agent_names import could_be_agent, is_agent, plain_name
from correction_memory.capture.candidate import Candidate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

ORDER_CONFIDENCE = 0.99

_REMEMBER = r"(?is)(?:please |请|請)?(?:remember(?: this)?|记住|記住) ?[:：]\s*(\S.*)"
# A colon with no space after it may be part of the name (plugin:reviewer), so the longest name wins.
_NOTE = (
    r"(?is)(?:please |请|請)?(?:note\s+that\s+|(?:注意|记住|記住|记录|記錄|记下|記下)[\s,，:：]*)"
    r"[\[`*]{0,2}(?P<agent>@?[\w.-]{1,64}(?::[a-z][\w.-]{0,63}(?=[\]`*]{0,2} ?[:：])){0,2}(?: agent)?)"
    r"[\]`*]{0,2}(?: ?[:：]| ?[—–―]+| -{1,2} )\s*(?P<rest>\S.*)"
)
# Strongest first. A hyphen needs space on both sides, which leaves date-fns and --force alone.
_SEPARATORS = (
    r"[—―]+|\s[–−‒－]\s",
    r"\s(?:-{1,3}|-?->|=>|→)\s",
    r"(?<!\d)[–－]|(?<=[^\x00-\x7f])-+(?=[^\x00-\x7f])",
)


def parse_order(message: str, agents: Collection[str]) -> Candidate | None:
    """Read a whole message as an order, if it is one."""
    note = re.fullmatch(_NOTE, message)
    if note and (candidate := _note(note["agent"], note["rest"], agents)):
        return candidate
    remember = re.fullmatch(_REMEMBER, message)
    if remember and any(map(str.isalnum, remember[1])):
        return Candidate(
            pattern="explicit_correction", confidence=ORDER_CONFIDENCE, correction=remember[1], ordered=True
        )
    return None


def _note(name: str, rest: str, agents: Collection[str]) -> Candidate | None:
    issue, correction = _wrong_and_right(rest)
    if not (is_agent(name, agents) or (issue and could_be_agent(name))):
        return None
    if not any(map(str.isalnum, correction)):
        return None
    agent = plain_name(name)
    return Candidate(
        pattern="explicit_correction",
        confidence=ORDER_CONFIDENCE,
        issue=issue,
        correction=correction,
        agent=agent,
        target="agent" if agent else "memory",
        personal=True,
        ordered=True,
    )


def _wrong_and_right(text: str) -> tuple[str, str]:
    for separator in _SEPARATORS:
        if found := re.search(separator, text):
            return text[: found.start()].strip(), text[found.end() :].strip()
    return "", text
