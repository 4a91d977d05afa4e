"""The forms that tell the agent what to do, or not to do."""

from __future__ import annotations

from .grades import (
    CONTRAST,
    CRAFT,
    DIRECTIVES,
    HABITS,
    LIKELY,
    NONE,
    PLAIN,
    POINTERS,
    PRODUCT,
    WORK,
    graded,
    headed,
)
from .shape import Shape, classes

_WIDE = classes("all every project always future again unless myself")
_BARE_NAMES = classes("not but is no _ symbol quoted plural")
_NOT_COMMANDS = classes("ing ed plural using was is broken this that i we you in to for when number")
_NOT_STANDING = classes("want wh can this i lets was")
_CONDITIONS = classes("when if after")
_BANNED = classes("prose gitrule code test tool")
_REPORTS = classes("is was ed ing broken")


def _reminder(shape: Shape) -> int:
    """Remember to run the linter. From now on, squash your commits."""
    first = shape.clauses[0]
    if "memo" in shape.leads and "wh" not in first and len(first) > 1:
        set_off = shape.words[:2] == ["remember", ","] and not shape.has(POINTERS)
        about_work = shape.has(WORK) and first[:2] != ["you", "is"]
        return graded(shape, set_off or about_work or "located" in first or first[0] == "use")
    if "forget" in shape.leads and "every" in shape.tags:
        return graded(shape, shape.has(WORK))
    if "future" in shape.leads and first[0] not in _NOT_STANDING and len(first) > 1:
        sureness = graded(shape, first[0] in DIRECTIVES or shape.has(WORK | HABITS))
        return max(sureness, LIKELY) if first[0] in HABITS else sureness
    if "future" in shape.tags and first[0] in ("want", "act") and shape.has(WORK | {"all"}):
        return graded(shape, False)
    if "future" in shape.tags and first[0] in DIRECTIVES and first[0] not in ("act", "look"):
        return graded(shape, True)
    recurring = first[0] == "every" and len(shape.clauses) > 1 and shape.clauses[1][0] in DIRECTIVES
    return graded(shape, False) if recurring else NONE


def _repeated(shape: Shape) -> int:
    """I said use snake_case."""
    first = shape.clauses[0]
    if (
        "told" not in shape.leads
        or len(first) < 2
        or first[0] not in DIRECTIVES
        or first[1] in ("all", "this")
    ):
        return NONE
    return graded(shape, shape.has(WORK) or first[0] in ("use", "never", "always", "not", "dont"))


def _commands(shape: Shape, mood: str) -> list[list[str]]:
    """Find "never push", and "you should never push", but not "it runs and never stops"."""
    opens_as_command = shape.clauses[0][0] in DIRECTIVES or shape.is_condition()
    found = []
    for clause in shape.clauses:
        at = 0
        while clause[at] in ("you", "we", "lets", "should", "ensure") and at + 1 < len(clause):
            at += 1
        command = clause[at:]
        if command[0] != mood or len(command) < 2 or command[1] in _NOT_COMMANDS:
            continue
        complaint = clause[0] == "you" and mood == "always" and "should" not in clause
        if not complaint and (
            opens_as_command
            or (at and clause is shape.clauses[0])
            or "should" in clause[:at]
            or command[1] in HABITS
            or "youdid" in shape.tags
        ):
            found.append(command)
    return found


def _always(shape: Shape) -> int:
    """Always write the test first."""
    return graded(shape, True) if _commands(shape, "always") else NONE


def _never(shape: Shape) -> int:
    """Never use eval."""
    return graded(shape, True) if _commands(shape, "never") else NONE


def _prohibition(shape: Shape) -> int:
    """Don't use var. Don't push to main. Avoid nested ternaries."""
    best = NONE
    for clause in headed(shape, "dont", "avoid"):
        if "broken" in clause[:3] or (len(clause) > 2 and clause[2] in POINTERS):
            continue
        tool = clause[1] in ("use", "using") and len(clause) > 2
        topic = not WORK.isdisjoint(clause[2:])
        habit = topic and not HABITS.isdisjoint(clause[1:5]) and shape.length < 9
        if tool or habit or "unless" in clause or not CRAFT.isdisjoint(clause[:6]):
            best = max(best, graded(shape, True))
        elif (
            topic
            or "please" in shape.leads
            or "yourself" in clause
            or (clause[1] in HABITS and "rather" in shape.tags)
        ):
            best = max(best, graded(shape, False))
    spares = any(clause[1] == "talk" for clause in headed(shape, "needless"))  # "No need to apologize"
    return max(best, graded(shape, False)) if spares and shape.length < 7 else best


def _stop(shape: Shape) -> int:
    """Stop adding comments. No more emojis."""
    words = shape.words
    gerund = any(word in ("stop", "quit") and after.endswith("ing") for word, after in zip(words, words[1:]))
    for clause in headed(shape, "stop"):
        if clause[2:3] == ["this"]:
            continue
        if gerund or clause[1] in ("ing", "code", "prose", "gitrule", "test"):
            return graded(shape, shape.has(WORK) or shape.has(_WIDE) or "using" in clause or shape.length < 7)
    return NONE


def _replacement(shape: Shape) -> int:
    """Use pnpm, not npm. No, use uv. Not jest, but vitest."""
    for clause in headed(shape, "use"):
        if clause[1] == "number" and not shape.has(CRAFT):
            continue
        corrects = not shape.leads.isdisjoint(("no", "actually", "wrong", "meant")) or "youdid" in shape.tags
        if shape.has(CONTRAST):
            named = "rather" not in shape.tags
            bare = (corrects or (named and shape.length < 8)) and not shape.has(POINTERS | PRODUCT)
            return graded(shape, bare or (shape.has(CRAFT) and shape.length < 13))
        if (corrects or "project" in shape.tags) and not WORK.isdisjoint(clause):
            return graded(shape, not CRAFT.isdisjoint(clause))
        if "deprecated" in shape.words or {"system", "absent"} <= shape.tags:
            return LIKELY
    if shape.clauses[0][0] == "not" and ("but" in shape.leads or shape.clauses[-1][0] == "is"):
        if len(shape.clauses) == 2 and shape.length < 9:
            return graded(shape, shape.has(CRAFT) or shape.tags <= _BARE_NAMES)
    sequence = " ".join([tag for clause in shape.clauses for tag in clause])
    swaps = any(
        f"{kind} {contrast} {kind}" in sequence
        for kind in ("tool", "code")
        for contrast in ("not", "instead")
    )
    if swaps:
        return graded(shape, shape.length < 10)
    habit = shape.clauses[0][0] == "git" and "instead git" in sequence  # "Squash instead of merging"
    return graded(shape, False) if habit and shape.length < 8 else NONE


def _manner(shape: Shape) -> int:
    """Reply in French. Be more concise. No emojis."""
    for clause in shape.clauses:
        if "this" in clause:
            continue
        if set(clause) == {"language", "please"}:
            return LIKELY
        if (
            "language" in clause
            and "talk" in clause
            and clause[0] in ("talk", "use", "always", "only", "language")
        ):
            return PLAIN
        if "language" in clause and "write" in clause and not {"code", "gitrule"}.isdisjoint(clause):
            return PLAIN if clause[0] in ("write", "code", "gitrule") else NONE
        if clause[0] == "no" and clause[1:2] == ["prose"] and "is" not in clause:
            return graded(shape, True)
        if clause[1:2] == ["prose"] and (clause[0] == "avoid" or shape.words[0] == "drop"):
            return graded(shape, True)
        if shape.length >= 9 or not _CONDITIONS.isdisjoint(clause):
            continue
        if clause[0] in ("be", "conduct", "talk") and "prose" in clause[:4]:
            return graded(shape, clause[0] != "talk" or clause[1] == "prose")
    return NONE


def _ban(shape: Shape) -> int:
    """No inline styles. No mocks in integration tests."""
    for clause in headed(shape, "no"):
        if clause[1] == "gitrule" and "is" not in clause:
            return graded(shape, True)
        if shape.words[0] == "no" and shape.clauses == [["no", "quoted"]]:
            return LIKELY
        if not _BANNED.isdisjoint(clause[1:3]) and _REPORTS.isdisjoint(clause[2:]) and shape.length < 10:
            return graded(shape, "code" in clause[1:3] or ("test" in clause and "in" in clause))
    return NONE


def _routine(shape: Shape) -> int:
    """Before committing, run the linter. Ask me before you delete files. Sign off every commit."""
    if not any(clause[0] in HABITS or "talk" in clause for clause in shape.clauses) or shape.length > 14:
        return NONE
    for clause in shape.clauses:
        for at, tag in enumerate(clause[:-1]):
            # "Before we merge" is about this once.
            if tag == "before" and clause[at + 1] in ("you", "ing", "git", "first"):
                return graded(shape, False) if shape.has(WORK) or "talk" in shape.tags else NONE
    each = any(
        pair in (("every", "commit"), ("each", "commit")) for pair in zip(shape.words, shape.words[1:])
    )
    return graded(shape, False) if each and shape.clauses[0][0] in HABITS else NONE


# Pattern, the classes without which the form cannot fit, and the form.
FORMS = (
    ("style_preference", classes("prose language gitrule"), _manner),
    ("explicit_correction", classes("told"), _repeated),
    ("negation", classes("never"), _never),
    ("negation", classes("dont avoid needless"), _prohibition),
    ("negation", classes("stop"), _stop),
    ("negation", classes("no"), _ban),
    ("replacement", classes("use not instead"), _replacement),
    ("standing_instruction", classes("always"), _always),
    ("standing_instruction", classes("memo future every"), _reminder),
    ("standing_instruction", classes("before all"), _routine),
)
