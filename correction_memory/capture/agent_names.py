"""Tell the name of an agent from an ordinary word."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_BUILT_IN = frozenset("explore plan general-purpose general main global 写作 寫作".split())
_ROLES = ("agent", "reviewer", "writer", "coder", "tester", "planner", "代理", "助手")
_ORDINARY = frozenset("however python also today".split())


def is_agent(name: str, agents: Collection[str]) -> bool:
    """Say whether a word is a known agent, or is shaped as only an agent's name is."""
    key = name.lower()
    known = key in _BUILT_IN or key in {agent.lower() for agent in agents}
    return known or key.startswith("@agent-") or ":" in key or key.endswith(_ROLES)


def could_be_agent(name: str) -> bool:
    """Say whether an unknown word may name an agent, where the sentence around it leaves no doubt."""
    return name.lower() not in _ORDINARY


def plain_name(name: str) -> str | None:
    """Return the name as it is stored; None for the name that means every agent."""
    return None if name.lower() == "global" else name.removeprefix("@agent-").lstrip("@")
