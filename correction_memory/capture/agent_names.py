"""Tell the name of an agent from an ordinary word."""

from __future__ import annotations

from collections.abc import Collection

from .candidate import MAX_AGENT_CHARS
from .shape import Shape

# Agents' names that are everyday words too, so that in a sentence they need "agent" beside them.
EVERYDAY_NAMES = frozenset("explore plan general main global me ta qa doc 写作 寫作 全局".split())

_EVERY_AGENT = ("global", "全局")
_ROLES = (
    *"agent general-purpose reviewer writer coder tester planner researcher architect engineer".split(),
    *"debugger designer analyst auditor author builder developer expert specialist assistant".split(),
    *"代理 助手 智能体".split(),
)
_NOT_ROLES = ("agent", "subagent", "user-agent", "useragent", "ssh-agent", "gpg-agent", "代理")
_ORDINARY = frozenset(
    """
    anyway besides meanwhile nevertheless otherwise therefore thus hence overall yesterday tomorrow earlier
    second third last one two warning caution caveat example todo fixme issue reason step tip edit update
    monday tuesday wednesday thursday friday saturday sunday api database db server client backend frontend
    config performance security network version release java rust go ruby php swift kotlin react vue
    angular django flask rails nginx kubernetes aws azure gcp github gitlab chrome firefox safari android ios
    """.split()
)
_DEEDS = frozenset("ran wrote forgot left made put broke kept took gave sent did didnt was too keeps".split())


def is_agent(name: str, agents: Collection[str]) -> bool:
    """Say whether a word is a known agent, or is shaped as only an agent's name is."""
    key = name.casefold()
    if len(key.removeprefix("@agent-")) > MAX_AGENT_CHARS:
        return False
    if key in EVERYDAY_NAMES or key.startswith("@agent-") or key in map(str.casefold, agents):
        return True
    plugin, _, rest = key.partition(":")
    return (key.endswith(_ROLES) and key not in _NOT_ROLES) or (plugin[:1].isalpha() and rest[:1].isalpha())


def could_be_agent(name: str, issue: str) -> bool:
    """Say whether an unknown word names an agent, given what it is said to have done wrong."""
    key = name.lower()
    if (
        key in _ORDINARY
        or key in _NOT_ROLES
        or key.endswith("ly")
        or "." in key
        or not key.lstrip("@")[:1].isalpha()
    ):
        return False
    if len(name) > MAX_AGENT_CHARS or ("-" not in key and not Shape(key).tags <= {"_", "symbol", "link"}):
        return False
    deed = Shape(issue).words[:1]
    did_something = "了" in issue or any(
        word in _DEEDS or (len(word) > 3 and word.endswith(("ed", "s"))) for word in deed
    )
    return did_something or name[0].isupper() or name[0] == "@"


def stored_name(name: str, agents: Collection[str]) -> str | None:
    """Return the name as it is stored; None for the name that means every agent."""
    plain = name[len("@agent-") :] if name.lower().startswith("@agent-") else name.lstrip("@")
    if plain.lower() in _EVERY_AGENT:
        return None
    return next((agent for agent in agents if agent.casefold() == plain.casefold()), plain) or None
