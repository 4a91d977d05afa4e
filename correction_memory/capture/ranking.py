"""Give each sentence of a prompt its confidence, and say whether the prompt passes the gate."""

from __future__ import annotations

from . import tokens
from .asides import is_aside
from .features import features
from .model import NOTICED, QUEUED, UNMARKED_CEILING, Model
from .shape import Shape, classes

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
_TERSE_BARS, _WORDY_BARS = (50, 240), (130, 430)
# The confidences between which each grade lies: no form, a likely one, a plain one, and a marker.
_BANDS = ((0.0, 0.0), (QUEUED, 0.7), (NOTICED, UNMARKED_CEILING), (0.95, 0.98))
_LONGEST_HEADING = 60
_BANS = classes("never dont avoid shouldnt")
# A remark with one of these may be no rule, and still complain of a broken one or take one back.
_ABOUT_RULES = classes("stop dont never youdid told again keeps may lifted")


class Sentence:
    """A sentence as typed, and what was made of it."""

    __slots__ = ("confidence", "features", "form", "grade", "is_aside", "pattern", "score", "shape", "text")

    def __init__(self, text: str, shape: Shape) -> None:
        self.text = text
        self.shape = shape
        self.features = features(shape)
        is_marked = "marker" in shape.leads and not shape.question
        self.pattern = "explicit_correction" if is_marked else ""
        self.is_aside = not shape.clauses or (not is_marked and is_aside(shape))
        self.score = self.form = self.grade = 0
        self.confidence = 0.0


def read(words: str) -> list[Sentence]:
    """Split the user's own words into sentences."""
    sentences = []
    carried: set[str] = set()
    for text, blanked in _under_their_bans(tokens.sentences(words)):
        sentences.append(Sentence(text, Shape(blanked, carried)))
        carried = _handed_on(sentences[-1].shape)
    return sentences


def rate(sentences: list[Sentence], model: Model) -> list[Sentence]:
    """Set each sentence's score, grade and confidence, allowing for the rest of the prompt."""
    for sentence in sentences:
        sentence.score, as_form = model.score(sentence.features)
        sentence.form = sentence.score + as_form
    telling = sorted([sentence.score for sentence in sentences if not sentence.is_aside])
    adjustment = -_COST_OF_DOUBLING * (len(sentences).bit_length() - 1)
    if len(telling) > 1:
        adjustment += _MOST_SUPPORT * max(0, _CLOSE - (telling[-1] - telling[-2])) // _CLOSE
    is_remark = _is_remark(sentences)
    is_terse = sum([sentence.shape.length for sentence in sentences]) <= _TERSE_WORDS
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
    return sum([len(sentence.text) for sentence in sentences]) <= REMARK_CHARS


def _grade(sentence: Sentence, model: Model, bars: tuple[int, int], *, is_buried: bool) -> None:
    if not sentence.shape.clauses:
        return
    confidence = model.confidence(sentence.score)
    if sentence.is_aside:
        grade, confidence = 0, confidence / 2
    elif sentence.pattern:
        grade = 3 - is_buried
    else:
        grade = sum([sentence.form > bar for bar in bars])
        grade = max(0, grade - is_buried - (sentence.shape.length > REMARK_WORDS))
    low, high = _BANDS[grade]
    sentence.grade = grade
    sentence.confidence = round(max(confidence, low + (high - low) * confidence), 4)


def _under_their_bans(sentences: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Join a heading such as "Never:" to each item below it, which alone would say the opposite."""
    joined: list[tuple[str, str]] = []
    ban, item_is_due = "", False
    for text, blanked in sentences:
        item = _without_bullet(blanked)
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
            text, blanked = f"{ban} {text[-len(item) :]}", f"never {item}"
        item_is_due = blanked.endswith((":", "："))
        joined.append((text, blanked))
    return joined


def _without_bullet(line: str) -> str:
    mark, _, rest = line.partition(" ")
    numbered = mark[:-1].isdigit() and mark[-1] in ".)"
    return rest.lstrip() if numbered or mark in ("-", "*", "•") else line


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
