"""The plain ways to state a correction, which are captured whatever the model makes of them.

Each form is a test on word classes, so it holds in every language that has cues.
"""

from __future__ import annotations

from .shape import VERBS, Shape, classes

# How sure a form is. An aside is the reverse: plainly no rule, however much it sounds like one.
ASIDE, NONE, LIKELY, PLAIN, MARKED = range(-1, 4)

_WORK = classes("git gitrule test tool machine agent notes secret code norm prose language")
_CRAFT = classes("gitrule tool secret code prose")
_PRODUCT = classes("ui product")
_POINTERS = classes("this that link")
_DOUBTS = classes("now reported option hedge unsure")
_CONTRAST = classes("instead not rather over")
_WIDE = classes("all every project always future again unless myself")
_LASTING = classes("always never future every memo told unless")
_BARE_NAMES = classes("not but is no _ symbol quoted plural")
_NAMES_NOTHING = classes("no please never always dont stop use act this that")
_HABITS = classes("use conduct talk write follow git ensure")
_DIRECTIVES = VERBS | classes("never always dont stop avoid ensure git not no only")
_NOT_COMMANDS = classes("ing ed plural using was is broken this that i we you in to for when number")
_NOT_STANDING = classes("want wh can this i lets was")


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
    """Don't commit yet. The tests never finish. The linter says to avoid var."""
    if "now" in shape.tags:
        return not _has(shape, _LASTING)
    first = shape.clauses[0]
    if shape.length < 6 and shape.tags <= _NAMES_NOTHING:
        return True
    if "often" in first or "doesnt" in first:
        bare_report = len(shape.clauses) == 1 and shape.length < 9 and "should" not in first
        if bare_report or "reported" in first or "wh" in first[1:]:
            return not _has(shape, _LASTING)
    return "reported" in first[1:5] and first[0] not in _DIRECTIVES and first[0] not in ("you", "when", "if")


def _has(shape: Shape, wanted: frozenset[str]) -> bool:
    return not wanted.isdisjoint(shape.tags)


def _headed(shape: Shape, *heads: str) -> list[list[str]]:
    """Return the clauses that open with one of the heads and go on to name something."""
    return [c for c in shape.clauses if c[0] in heads and len(c) > 1 and c[1] not in _POINTERS]


def _about_the_product(shape: Shape) -> bool:
    return "ui" in shape.tags and not _has(shape, _CRAFT)


def _sureness(shape: Shape, plain: bool) -> int:
    """Grade a sentence that fits a form by what it talks about."""
    if _about_the_product(shape):
        return NONE
    return PLAIN if plain else NONE if _has(shape, _POINTERS) or _has(shape, _PRODUCT) else LIKELY


def _reminder(shape: Shape) -> int:
    """Remember to run the linter. From now on, squash your commits."""
    first = shape.clauses[0]
    if "memo" in shape.leads and "wh" not in first and len(first) > 1:
        return _sureness(shape, _has(shape, _WORK) or "located" in first or first[0] == "use")
    if "future" in shape.leads and first[0] not in _NOT_STANDING and len(first) > 1:
        return _sureness(shape, first[0] in _DIRECTIVES or _has(shape, _WORK | _HABITS))
    if "future" in shape.tags and first[0] in _DIRECTIVES and first[0] not in ("act", "look"):
        return _sureness(shape, True)
    recurring = first[0] == "every" and len(shape.clauses) > 1 and shape.clauses[1][0] in _DIRECTIVES
    return _sureness(shape, False) if recurring else NONE


def _repeated(shape: Shape) -> int:
    """I said use snake_case."""
    first = shape.clauses[0]
    if (
        "told" not in shape.leads
        or len(first) < 2
        or first[0] not in _DIRECTIVES
        or first[1] in ("all", "this")
    ):
        return NONE
    return _sureness(shape, _has(shape, _WORK) or first[0] in ("use", "never", "always", "not", "dont"))


def _commands(shape: Shape, mood: str) -> list[list[str]]:
    """Find "never push", and "you should never push", but not "it runs and never stops"."""
    opens_as_command = shape.clauses[0][0] in _DIRECTIVES or shape.is_condition()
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
            or command[1] in _HABITS
            or "youdid" in shape.tags
        ):
            found.append(command)
    return found


def _always(shape: Shape) -> int:
    """Always write the test first."""
    return _sureness(shape, True) if _commands(shape, "always") else NONE


def _never(shape: Shape) -> int:
    """Never use eval."""
    return _sureness(shape, True) if _commands(shape, "never") else NONE


def _prohibition(shape: Shape) -> int:
    """Don't use var. Don't push to main. Avoid nested ternaries."""
    best = NONE
    for clause in _headed(shape, "dont", "avoid"):
        if len(clause) > 2 and clause[2] in _POINTERS:
            continue
        tool = clause[1] in ("use", "using") and len(clause) > 2
        topic = not _WORK.isdisjoint(clause[2:])
        habit = topic and not _HABITS.isdisjoint(clause[1:5]) and shape.length < 9
        if tool or habit or "unless" in clause or not _CRAFT.isdisjoint(clause[:6]):
            best = max(best, _sureness(shape, True))
        elif (
            topic
            or "please" in shape.leads
            or "yourself" in clause
            or (clause[1] in _HABITS and "rather" in shape.tags)
        ):
            best = max(best, _sureness(shape, False))
    return best


def _stop(shape: Shape) -> int:
    """Stop adding comments. No more emojis."""
    words = shape.words
    gerund = any(word in ("stop", "quit") and after.endswith("ing") for word, after in zip(words, words[1:]))
    for clause in _headed(shape, "stop"):
        if gerund or clause[1] in ("ing", "code", "prose"):
            return _sureness(
                shape, _has(shape, _WORK) or _has(shape, _WIDE) or "using" in clause or shape.length < 7
            )
    return NONE


def _replacement(shape: Shape) -> int:
    """Use pnpm, not npm. No, use uv. Not jest, but vitest."""
    for clause in _headed(shape, "use"):
        corrects = not shape.leads.isdisjoint(("no", "actually", "wrong", "meant")) or "youdid" in shape.tags
        if _has(shape, _CONTRAST):
            named = "rather" not in shape.tags
            bare = (corrects or (named and shape.length < 8)) and not _has(shape, _POINTERS | _PRODUCT)
            return _sureness(shape, bare or (_has(shape, _CRAFT) and shape.length < 13))
        if (corrects or "project" in shape.tags) and not _WORK.isdisjoint(clause):
            return _sureness(shape, not _CRAFT.isdisjoint(clause))
    if shape.clauses[0][0] == "not" and ("but" in shape.leads or shape.clauses[-1][0] == "is"):
        if len(shape.clauses) == 2 and shape.length < 9:
            return _sureness(shape, _has(shape, _CRAFT) or shape.tags <= _BARE_NAMES)
    sequence = " ".join([tag for clause in shape.clauses for tag in clause])
    swaps = any(
        f"{kind} {contrast} {kind}" in sequence
        for kind in ("tool", "code")
        for contrast in ("not", "instead")
    )
    return _sureness(shape, shape.length < 10) if swaps else NONE


def _convention(shape: Shape) -> int:
    """We use uv here."""
    for clause in shape.clauses:
        named = clause[-1] not in ("weuse", "not", "this")
        if "weuse" in clause[:2] and named and clause[0] not in ("if", "when", "wh", "because"):
            pointed = _has(shape, _CONTRAST) or not shape.tags.isdisjoint(
                ("here", "project", "youdid", "no", "needless")
            )
            if _has(shape, _CRAFT) or (pointed and shape.length < 14):
                return _sureness(shape, pointed)
    return NONE


def _left_to_me(shape: Shape) -> int:
    """I'll start the server myself."""
    chore = any(
        clause[0] == "i" and clause[1:2] in (["act"], ["conduct"], ["git"], ["test"])
        for clause in shape.clauses
    )
    return _sureness(shape, False) if chore else NONE


def _preference(shape: Shape) -> int:
    """I prefer tabs over spaces."""
    for clause in _headed(shape, "prefer"):
        return _sureness(
            shape, _has(shape, _CONTRAST) or _has(shape, _WORK) or "plural" in clause or "you" in clause
        )
    liked = _headed(shape, "dislike")
    return _sureness(shape, False) if any(not _CRAFT.isdisjoint(clause[:4]) for clause in liked) else NONE


def _manner(shape: Shape) -> int:
    """Reply in French. Be more concise. No emojis."""
    for clause in shape.clauses:
        if (
            "language" in clause
            and "talk" in clause
            and clause[0] in ("talk", "use", "always", "only", "language")
        ):
            return PLAIN
        if "language" in clause and "write" in clause and not {"code", "gitrule"}.isdisjoint(clause):
            return PLAIN if clause[0] in ("write", "code", "gitrule") else NONE
        if clause[0] == "no" and len(clause) > 1 and clause[1] in ("prose", "gitrule") and "is" not in clause:
            return _sureness(shape, True)
        if clause[0] in ("be", "conduct", "talk") and "prose" in clause[:4] and shape.length < 9:
            return _sureness(shape, clause[0] != "talk" or clause[1] == "prose")
    return NONE


def _fact(shape: Shape) -> int:
    """That's wrong, the staging database is MySQL, not Postgres."""
    first = shape.clauses[0]
    if first[0] in ("i", "you", "wh") or first[0] in _DIRECTIVES or len(first) < 2 or "broken" in shape.tags:
        return NONE
    contrasted = len(shape.clauses) > 1 and shape.clauses[1][0] == "not" and len(shape.clauses[1]) < 5
    contrasted = contrasted or ("not" in first[3:-1] and "is" in first) or "instead" in first
    if "wrong" in shape.leads and "located" in first:
        return PLAIN
    if "wrong" in shape.leads and (contrasted or _has(shape, _WORK)):
        return _sureness(shape, contrasted or "is" in first)
    if contrasted and not shape.leads.isdisjoint(("no", "actually")) and _has(shape, _WORK):
        return _sureness(shape, shape.length < 14)
    return NONE


def _clarification(shape: Shape) -> int:
    """What I meant was that migrations go in db/migrate."""
    first = shape.clauses[0]
    if "meant" not in shape.leads or len(first) < 3:
        return NONE
    return _sureness(shape, not shape.tags.isdisjoint(("located", "should", "use", "always", "never")))


def _for_another_agent(shape: Shape) -> int:
    """CoderAgent should never use var. Tell the review agent to always run the tests."""
    sequence = [tag for clause in shape.clauses[:2] for tag in clause][:8]
    if "agent" not in sequence[:4] or sequence[0] in ("act", "look", "use", "wh", "i", "if"):
        return NONE
    after = sequence[sequence.index("agent") + 1 :][:4]
    firm = "dont" in after or "shouldnt" in after or "stop" in after or "never" in after or "always" in after
    obliged = {"should", "must", "to", "dont", "not"}.intersection(shape.words) or len(shape.clauses) > 1
    if firm and obliged:
        return _sureness(shape, _has(shape, _WORK - {"agent"}) or _has(shape, _HABITS))
    return _sureness(shape, False) if "should" in after and _has(shape, _CRAFT) else NONE


# Pattern, the classes without which the form cannot fit, and the form. The first of equals wins.
_FORMS = (
    ("preference", classes("prefer dislike"), _preference),
    ("style_preference", classes("prose language gitrule"), _manner),
    ("clarification", classes("meant"), _clarification),
    ("explicit_correction", classes("told"), _repeated),
    ("negation", classes("never"), _never),
    ("negation", classes("dont avoid"), _prohibition),
    ("negation", classes("stop"), _stop),
    ("factual_error", classes("wrong no actually"), _fact),
    ("replacement", classes("use not instead"), _replacement),
    ("standing_instruction", classes("myself"), _left_to_me),
    ("convention", classes("weuse"), _convention),
    ("standing_instruction", classes("always"), _always),
    ("standing_instruction", classes("memo future every"), _reminder),
    ("standing_instruction", classes("agent"), _for_another_agent),
)
