"""Draft guards for a rule without a model. It declines rather than guesses."""

from __future__ import annotations

from typing import NamedTuple

from ..call import GuardError
from ..check import validate
from . import idioms
from .advice import sparing, suits
from .bans import Reading, forbidden
from .idioms import Guard
from .phrasing import clauses, pattern, sentences, shown
from .qualifiers import globs_in
from .sentence_forms import FORMS, PROHIBITION
from .targets import command_at
from .toolchain import Toolchain

_MAX_CHARACTERS = 1000
_MAX_SENTENCE = 300
# Left over in a sentence, these may limit what was read in it.
_CONDITION = (
    r"^(?!even )(?:\w+ )?(?:unless|except|if|when|while|until|during)\b|^(?:in|on|for|inside|within) (?!"
    r"(?:this|the|our) "
    r"(?:repo|project|codebase)|general|future)|除非|除了|如果|的时候|时$|(?<!项目|仓库|样式)[里中上]$|^在"
)
# In "Bad habit: use npm instead of pnpm", the words say the opposite of the rule.
_NAMES_A_MISTAKE = r"(?:\w+ )?(?:mistakes?|bad(?: \w+)?|wrong|incorrect): "
_ALLOWANCE = r"\b(?:fine|ok|okay|allowed|exception)\b"
_ORDER = (
    rf"{PROHIBITION}|\b(?:always(?! use)|must|should|make sure|ensure)\b"
    r"|^(?:and )?(?:or|keep|write|add|ask|update)\b|必须|务必"
)
_EXCLUSIVE = (
    r"(?:always |only |we )*(?:use |用|使用)\s*(?P<tool>\S+)(?: only| exclusively| "
    r"(?:for|as (?:the|y?our)|to manage) "
    r"(?:all )?(?:\w+ )?(?:package|dependenc|everything|install).*)?"
)


class Draft(NamedTuple):
    guards: list[Guard]  # without a level
    uncovered: list[str]  # the parts of the rule that they leave unchecked


def draft_guards(wording: str, issue: str = "", root: str | None = None) -> Draft:
    """`issue` is what went wrong. `root` is the project, whose build files say what "the tests" are."""
    tools = Toolchain(root)
    is_readable = len(wording) <= _MAX_CHARACTERS and not pattern(_NAMES_A_MISTAKE).match(wording)
    parts = sentences(wording) if is_readable else []
    guards: list[Guard] = []
    uncovered: list[str] = []
    for sentence in parts:
        read = _read(sentence, tools)
        guards += read.guards
        uncovered += read.missed
    if not guards and parts:
        guards = _replaced(parts[0], issue, tools)
        uncovered = [text for text in uncovered if text != shown(parts[0])]
    kept: list[Guard] = []
    for guard in (sparing(guard, wording) for guard in _allowing(guards, parts)):
        if not _is_sound(guard) or not suits(guard, wording):
            uncovered.append(next(value for value in guard.values() if isinstance(value, str)))
        elif guard not in kept:
            kept.append(guard)
    return Draft(kept, list(dict.fromkeys(uncovered))) if kept else Draft([], [wording] if wording else [])


def _is_sound(guard: Guard) -> bool:
    try:
        validate({"level": "ask", **guard})
    except GuardError:
        return False
    return True


def _read(sentence: str, tools: Toolchain) -> Reading:
    guards: list[Guard] = []
    missed: list[str] = []
    left = sentence
    for source, form in FORMS if len(sentence) <= _MAX_SENTENCE else ():
        start = 0
        while start < len(left) and (found := pattern(source).search(left, start)):
            read, start = form(found, tools), found.start() + 1
            if read.guards:
                guards += read.guards
                missed += read.missed
                left = left[: found.start()] + "," * len(found[0]) + left[found.end() :]
    rest = clauses(left)
    if guards and any(pattern(_CONDITION).search(clause) for clause in rest):
        return Reading([], [shown(sentence)])
    missed += [shown(clause) for clause in rest if pattern(_ORDER).search(clause)]
    return Reading(guards, [text for text in missed if text.strip()])


def _allowing(guards: list[Guard], parts: list[str]) -> list[Guard]:
    """With "it is fine in tests" as an exception; nothing, if such an allowance cannot be honoured."""
    for clause in (clause for sentence in parts for clause in clauses(sentence)):
        if not pattern(_ALLOWANCE).search(clause) or pattern(r"\b(?:not|my) (?:ok|allowed)").search(clause):
            continue
        place = pattern(r"\b(?:in|under) (.+?)(?: (?:is|are|it's) .*)?$|^(.+?) (?:is|are) ").search(clause)
        globs = globs_in(place[1] or place[2]) if place else None
        if globs:
            guards = [
                guard
                if {"command", "tool", "reply"} & guard.keys()
                else {**guard, "except": [*guard.get("except", []), *globs]}
                for guard in guards
            ]
        elif pattern(
            r"\b(?:it|its|that|thats|they)\b|\b(?:fine|ok|okay|allowed) (?:in|on|for|if|when)\b"
        ).search(clause):
            return []
    return guards


def _replaced(sentence: str, issue: str, tools: Toolchain) -> list[Guard]:
    """ "Use pnpm" forbids nothing by name, but the issue may say what it replaces, and "always" does."""
    first, *others = clauses(sentence) or [""]
    right = pattern(r"(?:always )?(?:use |run |用|使用)\s*(.+)").fullmatch(first)
    if any(pattern(_CONDITION).search(clause) for clause in others):
        return []
    wrong = pattern(r"^(?:you )?(?:used|ran|using|running) |^(?:用了|使用了|运行了)").sub("", issue.strip())
    if right and command_at(right[1]) and (said := sentences(wrong[:_MAX_SENTENCE])) and command_at(said[0]):
        return forbidden(said[0], tools).guards
    only = pattern(_EXCLUSIVE).fullmatch(first)
    if not only or first.lower() == f"use {only['tool'].lower()}":
        return []
    rivals = idioms.RIVALS.get(shown(only["tool"]).strip("`").lower(), [])
    return [guard for rival in rivals for guard in forbidden(rival, tools).guards]
