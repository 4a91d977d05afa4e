"""Gives each sentence of a prompt its confidence, and says whether the prompt passes the gate."""

from __future__ import annotations

import os
import re

from ..text.terms import Table, pack
from .sentences import VERBS, Shape, classes, split_sentences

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

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "weights.tsv")

QUEUED = 0.5
NOTICED = 0.85
# Only an explicit marker goes higher, since from 0.95 a capture can be delivered unreviewed.
UNMARKED_CEILING = 0.94

_LASTING = classes("always never future every memo told unless")
_WORK = classes("git gitrule test tool machine system agent notes secret code norm prose language")
_STANDING = classes("future memo told you project")
_REPROACHES = classes("again weuse project told")
_NAMES_NOTHING = classes("no please never always dont stop use act this that wrong")
_ADDRESSES = VERBS | classes("never always dont stop avoid ensure git not no only you when if")

# A long brief has many chances to sound like a rule. Each doubling of its sentences costs this much.
_COST_OF_DOUBLING = 30
# But rules come in company. A runner-up within this distance of the best sentence adds to them all.
_CLOSE = 200
_MOST_SUPPORT = 90
# The plain forms are how people write a short remark. In a longer message they count one grade less.
REMARK_CHARS = 200
REMARK_WORDS = 18
# What both models together must give a likely form and a plain one. Past a few words, chance adds to the sum.
_TERSE_WORDS = 10
_TERSE_BARS = (50, 240)
_WORDY_BARS = (130, 430)
# The confidences between which each grade lies: no form, a likely one, a plain one, and a marker.
_BANDS = ((0.0, 0.0), (QUEUED, 0.7), (NOTICED, UNMARKED_CEILING), (0.95, 0.98))
_LONGEST_HEADING = 60
_BANS = classes("never dont avoid shouldnt")
# A remark with one of these may be no rule, and still complain of a broken one or take one back.
_ABOUT_RULES = classes("stop dont never youdid told again keeps may lifted")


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
            found.update(f">{mood} {name}" for name in ("mood", *governed, *_groups(governed)))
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


class Model:
    """Two linear models of a sentence, and the scale that turns a score into a confidence.

    The first scores how likely a sentence of a real prompt is to be a rule. The second knows the plain ways
    to state one, such as "use X, not Y", which real prompts show too seldom to learn from. Weights are whole
    hundredths of a logit, so that a sum is the same in any order, on any machine.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.queued_at, self.noticed_at = map(int, table["scale"].split())
        self.gate = float(table["gate"])

    @classmethod
    def of(
        cls, weights: dict[str, tuple[int, int]], queued_at: int, noticed_at: int, gate: float = 0
    ) -> Model:
        """Make a model from its weights, the scores that queue and give notice, and the gate's confidence."""
        pairs = {**weights, "scale": (queued_at, noticed_at)}
        return cls(Table(pack({"gate": str(gate), **{name: f"{a} {b}" for name, (a, b) in pairs.items()}})))

    def score(self, features: set[str]) -> tuple[int, int]:
        """Add up a sentence's weights: as a rule, and as a plain form."""
        weights = [*map(int, " ".join(map(self.table.__getitem__, features)).split())]
        return sum(weights[::2]), sum(weights[1::2])

    def confidence(self, score: float) -> float:
        """Map a score onto 0 to 0.94, rising all the way, through the two calibrated points."""
        steps = (score - self.queued_at) / (self.noticed_at - self.queued_at)
        if steps < 0:
            return QUEUED / (1 - steps) ** 2
        if steps < 1:
            return QUEUED + (NOTICED - QUEUED) * steps
        return UNMARKED_CEILING - (UNMARKED_CEILING - NOTICED) / steps


SHIPPED = Model(Table.read(WEIGHTS_PATH))


def is_aside(shape: Shape) -> bool:
    """Don't commit yet. The tests never finish. The linter says to avoid var. Why did you use npm?"""
    if "now" in shape.tags:
        return not shape.has(_LASTING)
    first = shape.clauses[0]
    is_alone = len(shape.clauses) == 1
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


class Sentence:
    """A sentence as typed, and what was made of it."""

    def __init__(self, text: str, shape: Shape) -> None:
        self.text = text
        self.shape = shape
        self.features = features(shape)
        is_marked = "marker" in shape.leads and not shape.question
        self.pattern = "explicit_correction" if is_marked else ""
        self.is_aside = not shape.clauses or (not is_marked and is_aside(shape))
        self.is_ignored = False
        self.score = 0
        self.form = 0
        self.grade = 0
        self.confidence = 0.0


def read(words: str) -> list[Sentence]:
    """Split the user's own words into sentences."""
    sentences = []
    carried: set[str] = set()
    for text, blanked in _under_their_bans(split_sentences(words)):
        sentences.append(Sentence(text, Shape(blanked, carried)))
        carried = _handed_on(sentences[-1].shape)
    return sentences


def rate(sentences: list[Sentence], model: Model) -> list[Sentence]:
    """Set each sentence's score, grade and confidence, allowing for the rest of the prompt."""
    for sentence in sentences:
        sentence.score, as_form = model.score(sentence.features)
        sentence.form = sentence.score + as_form
    telling = sorted(sentence.score for sentence in sentences if not sentence.is_aside)
    adjustment = -_COST_OF_DOUBLING * (len(sentences).bit_length() - 1)
    if len(telling) > 1:
        adjustment += _MOST_SUPPORT * max(0, _CLOSE - (telling[-1] - telling[-2])) // _CLOSE
    is_remark = _is_remark(sentences)
    is_terse = sum(sentence.shape.length for sentence in sentences) <= _TERSE_WORDS
    for sentence in sentences:
        sentence.score += adjustment
        _grade(sentence, model, _TERSE_BARS if is_terse else _WORDY_BARS, is_buried=not is_remark)
    if not is_remark and any(sentence.confidence >= QUEUED for sentence in sentences):
        # Where there is one rule, a second is likely: it is not marked down for the prompt's length.
        for sentence in sentences:
            if sentence.confidence < QUEUED and not sentence.is_aside and sentence.form > _TERSE_BARS[0]:
                sentence.confidence = QUEUED
    return sentences


def passes_gate(sentences: list[Sentence], model: Model) -> bool:
    """Say whether a language model should read the prompt."""
    if any(sentence.confidence >= model.gate for sentence in sentences):
        return True
    return _is_remark(sentences) and any(sentence.shape.has(_ABOUT_RULES) for sentence in sentences)


def _is_remark(sentences: list[Sentence]) -> bool:
    return sum(len(sentence.text) for sentence in sentences) <= REMARK_CHARS


def _grade(sentence: Sentence, model: Model, bars: tuple[int, int], *, is_buried: bool) -> None:
    if not sentence.shape.clauses:
        return
    confidence = model.confidence(sentence.score)
    if sentence.is_aside:
        grade = 0
        confidence /= 2
    elif sentence.pattern:
        grade = 2 if is_buried else 3
    else:
        bars_passed = sum(sentence.form > bar for bar in bars)
        drawbacks = [is_buried, sentence.shape.length > REMARK_WORDS]
        grade = max(0, bars_passed - drawbacks.count(True))
    low, high = _BANDS[grade]
    sentence.grade = grade
    sentence.confidence = round(max(confidence, low + (high - low) * confidence), 4)


def _under_their_bans(sentences: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Join a heading such as "Never:" to each item below it, which alone would say the opposite."""
    joined: list[tuple[str, str]] = []
    ban = ""
    item_is_due = False
    for text, blanked in sentences:
        item = re.sub(r"^(?:[-*•]|\d+[.)])(?: \s*|$)", "", blanked)
        if blanked.endswith((":", "：")):
            ban = text if len(text) < _LONGEST_HEADING and _bans(Shape(blanked)) else ""
        elif ban and not item:  # The "1." of a numbered list.
            item_is_due = True
            continue
        elif item == blanked and not item_is_due:
            ban = ""
        elif ban and not Shape(item).has(_BANS):
            if joined[-1][0] == ban:
                joined.pop()
            text = f"{ban} {text[-len(item) :]}"
            blanked = f"never {item}"
        item_is_due = blanked.endswith((":", "："))
        joined.append((text, blanked))
    return joined


def _bans(heading: Shape) -> bool:
    unwanted = heading.words == ["donts", ":"] or ("never", "want") in zip(heading.words, heading.words[1:])
    return heading.length < 9 and (heading.has(_BANS) or unwanted) and len(heading.clauses) == 1


def _handed_on(shape: Shape) -> set[str]:
    """A bare "That's wrong." or "Correction:" leads into the next sentence, as does "You did it again."."""
    if not shape.clauses:
        return shape.leads
    if shape.blames_an_agent():
        return {"youdid", "agent"}
    if "wrong" in shape.leads and (shape.length < 5 or shape.is_complaint()):  # "Wrong package manager."
        return {"wrong"}
    return {"youdid"} if shape.is_complaint() and "again" in shape.tags else set()
