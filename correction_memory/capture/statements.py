"""The forms that state how things are, or how the user likes them, and leave the command implied."""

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

_SETUP = classes("tool system machine gitrule")
_NAMES = _SETUP | classes("git code language quoted")
_CORRECTS = classes("no actually wrong fyi again told")
_POINTED = CONTRAST | classes("here project youdid no wrong fyi needless")
_LIMITS = classes("absent not should shouldnt dont only")
_KINDS = classes("code gitrule test prose")
_CHORES = classes("git gitrule test machine")


def _preference(shape: Shape) -> int:
    """I prefer tabs over spaces. I like uv better than pip."""
    for clause in headed(shape, "prefer"):
        if clause[1:] == ["number"]:
            continue
        return graded(shape, shape.has(CONTRAST) or shape.has(WORK) or "plural" in clause or "you" in clause)
    for clause in headed(shape, "like"):
        if "over" in clause and POINTERS.isdisjoint(clause):
            return graded(shape, shape.has(WORK))
    liked = headed(shape, "dislike")
    return graded(shape, False) if any(not CRAFT.isdisjoint(clause[:4]) for clause in liked) else NONE


def _convention(shape: Shape) -> int:
    """We use uv here."""
    for clause in shape.clauses:
        named = clause[-1] not in ("weuse", "not", "this")
        if "weuse" in clause[:2] and named and clause[0] not in ("if", "when", "wh", "because"):
            pointed = shape.has(_POINTED) or "convention" in shape.words
            if shape.has(CRAFT) or "system" in clause or (pointed and shape.length < 14):
                return graded(shape, pointed)
    return NONE


def _fact(shape: Shape) -> int:
    """That's wrong, the staging database is MySQL, not Postgres."""
    first = shape.clauses[0]
    if first[0] in ("i", "you", "wh") or first[0] in DIRECTIVES or "broken" in shape.tags:
        return NONE
    contrasted = len(shape.clauses) > 1 and shape.clauses[1][0] == "not" and len(shape.clauses[1]) < 5
    contrasted = contrasted or ("not" in first[3:-1] and "is" in first) or "instead" in first
    if "wrong" in shape.leads and ("located" in shape.tags or first == ["this", "tool"]):
        return PLAIN
    if len(first) < 2:
        return NONE
    if "wrong" in shape.leads and (contrasted or shape.has(WORK)):
        return graded(shape, contrasted or "is" in first)
    if contrasted and not shape.leads.isdisjoint(("no", "actually")) and shape.has(WORK):
        return graded(shape, shape.length < 14)
    names_it = first[-2:] in (["is", "symbol"], ["is", "number"], ["is", "link"], ["is", "quoted"])
    if "wrong" in shape.leads and first[-2:] in (["is", "symbol"], ["is", "quoted"]) and "ui" not in first:
        return LIKELY
    if names_it and not shape.leads.isdisjoint(("no", "actually")) and not _SETUP.isdisjoint(first):
        return graded(shape, False)
    return NONE


def _clarification(shape: Shape) -> int:
    """What I meant was that migrations go in db/migrate."""
    first = shape.clauses[0]
    if "meant" not in shape.leads or len(first) < 3:
        return NONE
    return graded(shape, not shape.tags.isdisjoint(("located", "should", "use", "always", "never")))


def _for_another_agent(shape: Shape) -> int:
    """CoderAgent should never use var. Tell the review agent to always run the tests."""
    sequence = [tag for clause in shape.clauses[:2] for tag in clause][:8]
    if "agent" not in sequence[:4] or sequence[0] in ("act", "look", "use", "wh", "i", "if"):
        return NONE
    after = sequence[sequence.index("agent") + 1 :][:4]
    firm = "dont" in after or "shouldnt" in after or "stop" in after or "never" in after or "always" in after
    obliged = {"should", "shouldnt", "must", "mustnt", "to", "dont", "not"}.intersection(shape.words)
    if firm and (obliged or len(shape.clauses) > 1):
        return graded(shape, shape.has(WORK - {"agent"}) or shape.has(HABITS))
    return graded(shape, False) if "should" in after and shape.has(CRAFT) else NONE


def _left_to_me(shape: Shape) -> int:
    """I'll start the server myself. Let me handle the commits."""
    for clause in shape.clauses:
        if "myself" in clause and "ed" not in clause and "was" not in clause:
            chore = clause[0] == "i" and clause[1] in ("act", "conduct", "git", "test")
            if (
                clause[0] in ("i", "myself")
                and not _CHORES.isdisjoint(clause)
                and ("git" in clause or POINTERS.isdisjoint(clause))
            ):
                return LIKELY
            if chore:
                return graded(shape, False)
    return NONE


def _setup(shape: Shape) -> int:
    """This is PowerShell, && doesn't work. There is no jq on this machine."""
    first = shape.clauses[0]
    if first[:3] == ["this", "is", "system"] and len(first) < 6 and len(shape.clauses) > 1:
        return graded(shape, shape.has(_LIMITS | {"broken", "use"}))
    if "broken" in shape.tags or first[0] in DIRECTIVES or shape.length > 14:
        return NONE
    placed = "project" in shape.tags or "fyi" in shape.leads
    if first[0] in ("my", "we") and first[-2:] == ["is", "tool"] and len(shape.clauses) == 1:
        return graded(shape, False)
    lacks = {"absent", "here"} <= shape.tags or first[:3] == ["machine", "absent", "tool"]
    if lacks or (placed and shape.has(_LIMITS)):
        if shape.has(_SETUP) or {"quoted", "not"} <= shape.tags or {"absent", "project"} <= shape.tags:
            return graded(shape, "project" in shape.tags and "not" in shape.tags)
    return NONE


def _naming(shape: Shape) -> int:
    """The default branch is trunk, not main. Again: two spaces, not four."""
    tags = [tag for clause in shape.clauses for tag in clause]
    if "not" not in tags[1:-1] or tags[0] in DIRECTIVES - {"git"} or tags[0] in ("i", "you", "youdid"):
        return NONE
    at = tags.index("not")
    right, wrong = tags[:at], tags[at + 1 :]
    if (
        shape.length > 14
        or ("broken" in tags and "project" not in shape.tags)
        or right[-1] in ("is", "was", "this")
    ):
        return NONE
    if "ui" in tags or ("product" in tags and "project" not in shape.tags):
        return NONE
    versioned = right[-2:] == ["tool", "number"] and wrong[0] in ("tool", "number")
    branches = right[0] == wrong[0] == "git" and right[1:2] in (["to"], ["in"])
    named = versioned or branches or (right[-1] in _NAMES and wrong[0] in _NAMES) or "called" in shape.words
    named = named or (right[0] == "this" and right[-1] == "here")  # "It's gmake here, not make"
    pointed = "project" in shape.tags or (not _CORRECTS.isdisjoint(shape.leads) and shape.has(WORK))
    if named or (pointed and any(clause[0] == "not" for clause in shape.clauses)):
        return PLAIN if named and pointed else LIKELY
    return NONE


def _standard(shape: Shape) -> int:
    """Imports should be sorted. Migrations belong in db/migrate."""
    first = shape.clauses[0]
    if first == ["code", "is", "code"]:  # "Class names are PascalCase"
        return LIKELY
    if first[0] == "every" and "new" in shape.words[:2] and shape.length < 12:
        return LIKELY if {"should", "is", "use"}.intersection(first) or "need" in shape.words else NONE
    verb = next((at for at, tag in enumerate(first[:5]) if tag in ("should", "shouldnt", "located")), 0)
    subject = first[:verb]
    if not subject or "the" in shape.words[:2] or subject[0] in DIRECTIVES or shape.length > 12:
        return NONE
    kinds = _KINDS | {"machine", "docs", "secret"} if first[verb] == "located" else _KINDS
    about_now = "pass" in shape.words or "next" in shape.tags
    return graded(shape, False) if not kinds.isdisjoint(subject) and not about_now else NONE


def _maxim(shape: Shape) -> int:
    """One export per file. Keep PRs small, and lines under 100. Leave the deployments to me."""
    words, first = shape.words, shape.clauses[0]
    if "keep" in words[:3] and "under" in words and "number" in first and first[0] == "conduct":
        return graded(shape, False)
    if shape.length > 7 or "broken" in shape.tags or not (shape.has(WORK) or words[-1] == "file"):
        return NONE
    quota = words[0] == "one" and "per" in words
    limit = words[0] == "keep" and first[1:2] in (["git"], ["code"], ["gitrule"]) and words[1].endswith("s")
    left = words[0] == "leave" and (words[-1] == "alone" or words[-2:] == ["to", "me"])
    return LIKELY if quota or limit or left else NONE


def _remedy(shape: Shape) -> int:
    """CoderAgent keeps using var. It should use const."""
    if "agent" in shape.leads or shape.blames_an_agent():
        for clause in shape.clauses:
            if clause[:2] in (["this", "should"], ["this", "shouldnt"]) and len(clause) > 2:
                return PLAIN if shape.has(CRAFT) else NONE if shape.has(PRODUCT) else LIKELY
        if "keeps" in shape.tags and shape.has(CRAFT):
            return graded(shape, False)
    return NONE


# Pattern, the classes without which the form cannot fit, and the form.
FORMS = (
    ("preference", classes("prefer dislike like"), _preference),
    ("clarification", classes("meant"), _clarification),
    ("factual_error", classes("wrong no actually"), _fact),
    ("factual_error", classes("system project fyi absent is"), _setup),
    ("convention", classes("weuse"), _convention),
)
# These are looser, so a command that fits as well names the pattern.
FALLBACK_FORMS = (
    ("factual_error", classes("not"), _naming),
    ("standing_instruction", classes("myself"), _left_to_me),
    ("standing_instruction", classes("agent"), _for_another_agent),
    ("standing_instruction", classes("agent"), _remedy),
    ("convention", classes("should shouldnt located is every"), _standard),
    ("convention", WORK | {"_"}, _maxim),
)
