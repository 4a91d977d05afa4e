"""Give each sentence of a prompt its confidence, from the model and the plain forms together."""

from __future__ import annotations

from . import forms, grades, tokens
from .features import features
from .model import NOTICED, QUEUED, UNMARKED_CEILING, Model
from .shape import Shape, classes

# A long brief has many chances to sound like a rule. Each doubling of its sentences costs this much.
_COST_OF_DOUBLING = 20
# But rules come in company. A runner-up within this distance of the best sentence adds to them all.
_CLOSE = 200
_MOST_SUPPORT = 60
# The forms are how people write a short remark. In a longer message they count one grade less.
_REMARK_CHARS = 200
_REMARK_WORDS = 18
_LONGEST_HEADING = 60
_BANS = classes("never dont avoid shouldnt")
_BANDS = {
    grades.LIKELY: (QUEUED, 0.7),
    grades.PLAIN: (NOTICED, UNMARKED_CEILING),
    grades.MARKED: (0.95, 0.98),
}


class Sentence:
    """A sentence as typed, and what was made of it."""

    __slots__ = ("confidence", "pattern", "shape", "sureness", "text")

    def __init__(self, text: str, shape: Shape, sureness: int, pattern: str) -> None:
        self.text = text
        self.shape = shape
        self.sureness = sureness
        self.pattern = pattern
        self.confidence = 0.0

    def could_be_a_rule(self) -> bool:
        return bool(self.shape.clauses) and self.sureness != grades.ASIDE


def read(words: str) -> list[Sentence]:
    """Split the user's own words into sentences, and match each against the forms."""
    sentences = []
    carried: set[str] = set()
    for text, blanked in _under_their_bans(tokens.sentences(words)):
        shape = Shape(blanked, carried)
        carried = _handed_on(shape)
        sureness, pattern = forms.match(shape)
        if sureness > grades.NONE and (_is_buried(shape, words) or _rambles(shape, sureness)):
            sureness -= 1
        sentences.append(Sentence(text, shape, sureness, pattern))
    return sentences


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


def _is_buried(shape: Shape, words: str) -> bool:
    # What people keep for themselves, they mostly say in passing.
    return len(words) > _REMARK_CHARS and "myself" not in shape.tags


def _rambles(shape: Shape, sureness: int) -> bool:
    return sureness < grades.MARKED and shape.length > _REMARK_WORDS


def scores(sentences: list[Sentence], model: Model) -> list[int]:
    """Return each sentence's score, allowing for the rest of the prompt."""
    own = [model.score(features(sentence.shape)) for sentence in sentences]
    telling = sorted([score for score, sentence in zip(own, sentences) if sentence.could_be_a_rule()])
    adjustment = -_COST_OF_DOUBLING * (len(sentences).bit_length() - 1)
    if len(telling) > 1:
        adjustment += _MOST_SUPPORT * max(0, _CLOSE - (telling[-1] - telling[-2])) // _CLOSE
    return [score + adjustment for score in own]


def ranked(words: str, model: Model) -> list[Sentence]:
    """Return the sentences in their order, each with its confidence."""
    sentences = read(words)
    for sentence, score in zip(sentences, scores(sentences, model)):
        if sentence.shape.clauses:
            confidence = model.confidence(score)
            if sentence.sureness == grades.ASIDE:
                confidence /= 2
            low, high = _BANDS.get(sentence.sureness, (0, 0))
            sentence.confidence = round(max(confidence, low + (high - low) * confidence), 4)
    return sentences
