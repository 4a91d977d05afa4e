"""Give each sentence of a prompt its confidence, from the model and the plain forms together."""

from __future__ import annotations

from . import forms, tokens
from .features import features
from .model import NOTICED, QUEUED, UNMARKED_CEILING, Model
from .shape import Shape

# A long brief has many chances to sound like a rule. Each doubling of its sentences costs this much.
_COST_OF_DOUBLING = 12
# The forms are how people write a short remark. In a longer message they count one grade less.
_REMARK_CHARS = 200
_REMARK_WORDS = 18
_BANDS = {
    forms.LIKELY: (QUEUED, 0.7),
    forms.PLAIN: (NOTICED, UNMARKED_CEILING),
    forms.MARKED: (0.95, 0.98),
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


def read(words: str) -> list[Sentence]:
    """Split the user's own words into sentences, and match each against the forms."""
    sentences = []
    carried: set[str] = set()
    for text, blanked in tokens.sentences(words):
        shape = Shape(blanked, carried)
        carried = _handed_on(shape)
        sureness, pattern = forms.match(shape)
        if sureness > forms.NONE and (len(words) > _REMARK_CHARS or _rambles(shape, sureness)):
            sureness -= 1
        sentences.append(Sentence(text, shape, sureness, pattern))
    return sentences


def _handed_on(shape: Shape) -> set[str]:
    """A bare "That's wrong." or "Correction:" leads into the next sentence, as does "You did it again."."""
    if not shape.clauses:
        return shape.leads
    return {"youdid"} if shape.is_complaint() and "again" in shape.tags else set()


def _rambles(shape: Shape, sureness: int) -> bool:
    return sureness < forms.MARKED and shape.length > _REMARK_WORDS


def length_cost(sentences: list[Sentence]) -> int:
    """Return what is taken off the score of each of these sentences."""
    return _COST_OF_DOUBLING * (len(sentences).bit_length() - 1)


def ranked(words: str, model: Model) -> list[Sentence]:
    """Return the sentences in their order, each with its confidence."""
    sentences = read(words)
    cost = length_cost(sentences)
    for sentence in sentences:
        if sentence.shape.clauses:
            confidence = model.confidence(model.score(features(sentence.shape)) - cost)
            if sentence.sureness == forms.ASIDE:
                confidence /= 2
            low, high = _BANDS.get(sentence.sureness, (0, 0))
            sentence.confidence = round(max(confidence, low + (high - low) * confidence), 4)
    return sentences
