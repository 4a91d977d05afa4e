"""The plain ways to state a correction, which are captured whatever the model makes of them.

Each form is a test on word classes, so it holds in every language that has cues.
"""

from __future__ import annotations

from . import commands, statements
from .grades import ASIDE, DIRECTIVES, HABITS, MARKED, NONE, PRODUCT, WORK
from .shape import Shape, classes

_DOUBTS = classes("now reported option hedge unsure")
_LASTING = classes("always never future every memo told unless")
_NAMES_NOTHING = classes("no please never always dont stop use act this that wrong")
_STANDING = classes("future memo told you project")
_REPROACHES = classes("again weuse project told")
# The first of equals wins.
_FORMS = (*statements.FORMS, *commands.FORMS, *statements.FALLBACK_FORMS)


def match(shape: Shape) -> tuple[int, str]:
    """Return how sure the surest form is that the sentence fits, and that form's pattern."""
    best = (NONE, "")
    if not shape.clauses:
        return best
    if "marker" in shape.leads and not shape.question:
        return MARKED, "explicit_correction"
    if _is_aside(shape):
        return ASIDE, ""
    if shape.question or shape.clauses[0][0] in ("wh", "can") or not _DOUBTS.isdisjoint(shape.tags):
        return best
    for pattern, triggers, form in _FORMS:
        if not triggers.isdisjoint(shape.tags) and (sureness := form(shape)) > best[0]:
            best = (sureness, pattern)
    return best


def _is_aside(shape: Shape) -> bool:
    """Don't commit yet. The tests never finish. The linter says to avoid var. Why did you use npm?"""
    if "now" in shape.tags:
        return not shape.has(_LASTING)
    first = shape.clauses[0]
    if shape.question and first[0] == "youdid" and len(shape.clauses) == 1:
        # It may be no more than curiosity.
        return not shape.has(_REPROACHES) and "keep" not in shape.words
    if shape.opener in PRODUCT and not shape.has(WORK | _STANDING):  # "Users must always log in"
        return True
    # "I fixed it myself", "explain why we avoid eval", "stop the server"
    errand = first[:2] in (["i", "ed"], ["talk", "wh"]) or (first[0] == "act" and shape.words[0] == "stop")
    if errand and len(shape.clauses) == 1 and not shape.has(_LASTING):
        return True
    foretells = "future" in shape.leads and ("this", "should") in zip(first, first[1:])
    if foretells and not shape.has(WORK | HABITS):  # "Next time it should load faster"
        return True
    if shape.length < 6 and shape.tags <= _NAMES_NOTHING:
        return True
    if "often" in first or "doesnt" in first:
        bare_report = len(shape.clauses) == 1 and shape.length < 9 and "should" not in first
        if bare_report or "reported" in first or "wh" in first[1:]:
            return not shape.has(_LASTING)
    return "reported" in first[1:5] and first[0] not in DIRECTIVES and first[0] not in ("you", "when", "if")
