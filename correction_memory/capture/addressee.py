"""Finds the agent or the skill that a correction is addressed to."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..store.records import MAX_NAME
from .sentences import Shape

# Agents' names that are everyday words too, so that in a sentence they need "agent" beside them.
_EVERYDAY_NAMES = frozenset("explore plan general main global me ta qa doc 写作 寫作 全局".split())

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

# The one being corrected opens the sentence. A name further on is only mentioned.
_SUBJECT = (
    r"(?ia)(?:(?:tell|remind|for|in|when|whenever|make sure|ensure|the|our|my|your|that|running)\s+"
    r"|[让讓叫]|告[诉訴])*"
    r"[\"`@]{0,2}?(?P<name>[@/]?[a-z][\w:-]{0,70}\w|写作|寫作)(?![\w/]|\.\w|['’]s)[\"`]?"
    r"(?:\s?\(?(?P<kind>sub-?agent|agent|skill|slash command|command|代理|技能|命令)(?![a-z'’]))?"
)
_INSIDE_A_SKILL = (
    r"(?ia)\b(?:in|during|(?:when|whenever) (?:you |i )?(?:run|running|use|using)) (?:the )?"
    r"(?:/([a-z][\w:-]*)(?![\w/.-])|([a-z][\w:-]*) skill\b)"
)
# What follows a name when the rule is for whoever works with that agent.
_ONLY_MENTIONED = (
    r"(?i)^\s*(?:finishes|returns|is done|完成|结束|返回)|\byourself\b|, but you\b"
    r"|\b(?:ask|tell|send) it\b|你.{0,6}自己"
)
_NOT_NAMES = frozenset(
    """
    the this that a an each every any no one same other another which your my our sub new use run
    always never shell bash git tmp etc usr var home opt bin dev src api lib app
    """.split()
)


def is_agent(name: str, agents: Collection[str]) -> bool:
    """Say whether a word is a known agent, or is shaped as only an agent's name is."""
    key = name.casefold()
    if len(key.removeprefix("@agent-")) > MAX_NAME:
        return False
    if key in _EVERYDAY_NAMES or key.startswith("@agent-") or key in map(str.casefold, agents):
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
    if len(name) > MAX_NAME or ("-" not in key and not Shape(key).tags <= {"_", "symbol", "link"}):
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


def addressee(sentence: str, agents: Collection[str]) -> tuple[str | None, str | None]:
    """Return the agent and the skill that the sentence corrects."""
    for agent in agents:
        if not agent.isascii() and sentence.startswith(agent):
            return agent, None
    subject = re.match(_SUBJECT, sentence)
    if subject and subject["name"].lstrip("/").lower() not in _NOT_NAMES:
        name = subject["name"]
        kind = (subject["kind"] or "").lower()
        if name.startswith("/") or kind in ("skill", "slash command", "技能"):
            return None, name.lstrip("/")
        rest = sentence[subject.end() :]
        if kind.endswith(("agent", "代理")) or _stands_alone_as_agent(name, rest, agents):
            is_spoken_to = rest.lstrip().startswith((",", ":", "，", "："))
            is_meant = is_spoken_to or not re.search(_ONLY_MENTIONED, rest)
            return stored_name(name, agents) if is_meant else None, None
    inside = re.search(_INSIDE_A_SKILL, sentence)
    skill = inside and (inside[1] or inside[2])
    return None, skill if skill and skill.lower() not in _NOT_NAMES else None


def _stands_alone_as_agent(name: str, rest: str, agents: Collection[str]) -> bool:
    if not is_agent(name, agents):
        return False
    if name.casefold() in map(str.casefold, agents) and name.lower() not in _EVERYDAY_NAMES:
        return True
    if name.isalpha() and not name.lower().endswith("agent"):  # "Plan first", "main is protected"
        return name.istitle() and rest.lstrip().startswith(("should", "must", "keeps", "needs"))
    return ":" not in name or not rest.lstrip().startswith(("is ", "has "))
