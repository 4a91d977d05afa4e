"""Give each sentence of a prompt its confidence, from the model and the plain forms together."""

from __future__ import annotations

from correction_memory.capture import forms, tokens
from correction_memory.capture.model import NOTICED, QUEUED, UNMARKED_CEILING, Model
from correction_memory.capture.shape import Shape

# A long brief has many chances to sound like a rule. Each doubling of its sentences costs this much.
_COST_OF_DOUBLING = 12
# The forms are how people write a short remark. In a longer message they count one grade less.
_REMARK_CHARS = 240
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
        # "That's wrong." or "Correction:" says nothing alone, and belongs to the next sentence.
        carried = set() if shape.clauses else shape.leads
        sureness, pattern = forms.match(shape)
        if sureness and len(words) > _REMARK_CHARS:
            sureness -= 1
        sentences.append(Sentence(text, shape, sureness, pattern))
    return sentences


def length_cost(sentences: list[Sentence]) -> int:
    """Return what is taken off the score of each of these sentences."""
    return _COST_OF_DOUBLING * (len(sentences).bit_length() - 1)


def ranked(words: str, model: Model) -> list[Sentence]:
    """Return the sentences in their order, each with its confidence."""
    sentences = read(words)
    cost = length_cost(sentences)
    for sentence in sentences:
        if sentence.shape.clauses:
            confidence = model.confidence(model.score(sentence.shape) - cost)
            low, high = _BANDS.get(sentence.sureness, (0, 0))
            sentence.confidence = round(max(confidence, low + (high - low) * confidence), 4)
    return sentences
