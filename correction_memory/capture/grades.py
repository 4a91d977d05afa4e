"""How sure a form is, and the word classes and tests that the forms share."""

from __future__ import annotations

from .shape import VERBS, Shape, classes

# An aside is the reverse of a form: plainly no rule, however much it sounds like one.
ASIDE, NONE, LIKELY, PLAIN, MARKED = range(-1, 4)

WORK = classes("git gitrule test tool machine system agent notes secret code norm prose language")
CRAFT = classes("gitrule tool secret code prose")
PRODUCT = classes("ui product")
POINTERS = classes("this that link")
CONTRAST = classes("instead not rather over")
HABITS = classes("use conduct talk write follow git ensure")
DIRECTIVES = VERBS | classes("never always dont stop avoid ensure git not no only")


def headed(shape: Shape, *heads: str) -> list[list[str]]:
    """Return the clauses that open with one of the heads and go on to name something."""
    return [c for c in shape.clauses if c[0] in heads and len(c) > 1 and c[1] not in POINTERS]


def graded(shape: Shape, plain: bool) -> int:
    """Grade a sentence that fits a form by what it talks about."""
    if "ui" in shape.tags and not shape.has(CRAFT):
        return NONE
    return PLAIN if plain else NONE if shape.has(POINTERS) or shape.has(PRODUCT) else LIKELY
