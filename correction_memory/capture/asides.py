"""What is plainly no rule, however much it sounds like one."""

from __future__ import annotations

from .shape import VERBS, Shape, classes

_LASTING = classes("always never future every memo told unless")
_WORK = classes("git gitrule test tool machine system agent notes secret code norm prose language")
_STANDING = classes("future memo told you project")
_REPROACHES = classes("again weuse project told")
_NAMES_NOTHING = classes("no please never always dont stop use act this that wrong")
_ADDRESSES = VERBS | classes("never always dont stop avoid ensure git not no only you when if")


def is_aside(shape: Shape) -> bool:
    """Don't commit yet. The tests never finish. The linter says to avoid var. Why did you use npm?"""
    if "now" in shape.tags:
        return not shape.has(_LASTING)
    first, is_alone = shape.clauses[0], len(shape.clauses) == 1
    if shape.question and first[0] == "youdid" and is_alone:  # It may be no more than curiosity.
        return not shape.has(_REPROACHES) and "keep" not in shape.words
    if shape.opener in ("ui", "product") and not shape.has(_WORK | _STANDING):  # "Users must always log in"
        return True
    if first[:2] in (["i", "ed"], ["talk", "wh"]) and is_alone:  # "I fixed it myself", "say why we avoid it"
        return not shape.has(_LASTING)
    if shape.length < 6 and shape.tags <= _NAMES_NOTHING:
        return True
    if ("often" in first or "doesnt" in first) and is_alone and shape.length < 9 and "should" not in first:
        return not shape.has(_LASTING)
    return "reported" in first[1:5] and first[0] not in _ADDRESSES
