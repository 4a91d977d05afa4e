"""What the model sees of a sentence. The first character of a feature names its family."""

from __future__ import annotations

from .shape import VERBS, Shape, classes

# With a few hundred rules to learn from, broad groups carry what single classes cannot.
_GROUPS = {
    "forbids": classes("never dont stop avoid shouldnt dislike needless without"),
    "lasts": classes("always never future every project memo told forget marker myself unless"),
    "directs": classes("should ensure use prefer weuse follow always only"),
    "process": classes("git gitrule test tool machine system agent notes secret conduct"),
    "style": classes("code norm prose language talk write gitrule"),
    "feature": classes("ui product"),
    "aside": classes("idiom unsure hedge wh reported broken was"),
    "passing": classes("now next option"),
    "conditional": classes("before after when first unless every"),
    "generic": classes("plural all"),
    "points": classes("this here link number"),
}
_MOOD_OF_HEAD = {
    **dict.fromkeys(("never", "dont", "stop", "avoid", "no"), "forbid"),
    **dict.fromkeys(("use", "follow", "always", "ensure"), "direct"),
    **dict.fromkeys(("conduct", "talk", "write"), "behave"),
    "act": "act",
    "look": "look",
}
_OBLIGES = classes("should shouldnt")
_PREFERS = classes("prefer dislike weuse")
_NAMES = classes("_ symbol quoted plural tool")
_LONGEST_OUTLINE = 6


def features(shape: Shape) -> set[str]:
    """Name everything that holds of the sentence."""
    found = {f"={word}" for word in shape.words}
    found.update([f"~{word[:4]}" for word in shape.words if len(word) > 4])
    found.update([f"#{tag}" for tag in shape.cues], [f"#lead {tag}" for tag in shape.leads])
    found.add("#any")
    found.add(f"#length {min(6, shape.length.bit_length())}")
    groups = _groups(shape.cues)
    if shape.clauses:
        found.add(f"#opens {shape.clauses[0][0]}")
        if shape.clauses[0][0] in VERBS:
            groups.append("imperative")
    if shape.question:
        groups.append("question")
    found.update([f"&{first} {second}" for at, first in enumerate(groups) for second in groups[at:]])
    for clause in shape.clauses:
        found.add(f"#head {clause[0]}")
        found.add(f"+head {' '.join(clause[:2])}")
        found.update([f"+{first} {second}" for first, second in zip(clause, clause[1:])])
        if mood := _mood(clause):
            governed = set(clause[1:])
            found.update([f">{mood} {name}" for name in ("mood", *governed, *_groups(governed))])
    outline = _outline(shape.clauses)
    found.update([f"^{' '.join(outline[:end])}" for end in range(2, _LONGEST_OUTLINE + 1)])
    return found


def _outline(clauses: list[list[str]]) -> list[str]:
    """The classes with every run of names as one X: "use X not X ."."""
    outline: list[str] = []
    for clause in clauses[:_LONGEST_OUTLINE]:
        for tag in clause[: 2 * _LONGEST_OUTLINE]:
            if tag not in _NAMES:
                outline.append(tag)
            elif outline[-1:] != ["X"]:
                outline.append("X")
        outline.append(",")
    return [*outline[:-1], "."]


def _groups(tags: set[str]) -> list[str]:
    return [name for name, members in _GROUPS.items() if not members.isdisjoint(tags)]


def _mood(clause: list[str]) -> str | None:
    if clause[0] in _MOOD_OF_HEAD:
        return _MOOD_OF_HEAD[clause[0]]
    if not _OBLIGES.isdisjoint(clause):
        return "oblige"
    return None if _PREFERS.isdisjoint(clause) else "prefer"
