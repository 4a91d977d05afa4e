"""Work out whom a correction is for, and so where it belongs."""

from __future__ import annotations

import re
from collections.abc import Collection

from .agent_names import EVERYDAY_NAMES, is_agent, stored_name
from .candidate import Candidate
from .shape import Shape, classes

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
_EVERYWHERE = (
    r"(?i)\b(?:every|any|all(?: of)?(?: my)?) (?:projects?|repos?|repositor\w+)\b|(?:所有的?|每个|任何)项目"
)
_NOT_NAMES = frozenset(
    """
    the this that a an each every any no one same other another which your my our sub new use run
    always never shell bash git tmp etc usr var home opt bin dev src api lib app
    """.split()
)
_OF_THE_PROJECT = classes("project here git gitrule code docs test tool ui")


def addressed(candidate: Candidate, sentences: list[str], agents: Collection[str]) -> Candidate:
    """Fill in the agent, skill, target and reach, from the first of the sentences that names someone."""
    candidate.personal = bool(re.search(_EVERYWHERE, sentences[0]))
    for sentence in sentences:
        candidate.agent, candidate.skill = _named(sentence, agents)
        if candidate.agent or candidate.skill:
            candidate.target = "skill" if candidate.skill else "agent"
            return candidate
    shape = Shape(sentences[0])
    if candidate.pattern == "preference" or "prefer" in shape.tags or _is_about_manner(shape):
        candidate.target = "preference"
        candidate.personal |= shape.tags.isdisjoint(("project", "here"))
    return candidate


def _is_about_manner(shape: Shape) -> bool:
    about_replies = not shape.tags.isdisjoint(("language", "prose"))
    return about_replies and ({"language", "talk"} <= shape.tags or _OF_THE_PROJECT.isdisjoint(shape.tags))


def _named(sentence: str, agents: Collection[str]) -> tuple[str | None, str | None]:
    """Return the agent and the skill that the sentence corrects."""
    for agent in agents:
        if not agent.isascii() and sentence.startswith(agent):
            return agent, None
    subject = re.match(_SUBJECT, sentence)
    if subject and subject["name"].lstrip("/").lower() not in _NOT_NAMES:
        name, kind = subject["name"], (subject["kind"] or "").lower()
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
    if name.casefold() in map(str.casefold, agents) and name.lower() not in EVERYDAY_NAMES:
        return True
    if name.isalpha() and not name.lower().endswith("agent"):  # "Plan first", "main is protected"
        return name.istitle() and rest.lstrip().startswith(("should", "must", "keeps", "needs"))
    return ":" not in name or not rest.lstrip().startswith(("is ", "has "))
