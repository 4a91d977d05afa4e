"""A linear model of a sentence, and the scale that turns its score into a confidence."""

from __future__ import annotations

import os

from .features import features
from .shape import Shape

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "weights.tsv")

QUEUED = 0.5
NOTICED = 0.85
# Only an explicit marker goes higher, since from 0.95 a capture can be delivered unreviewed.
UNMARKED_CEILING = 0.94


class Model:
    """Weights are whole hundredths of a logit, so that a sum is the same in any order, on any machine."""

    __slots__ = ("noticed_at", "queued_at", "weights")

    def __init__(self, weights: dict[str, int], queued_at: int, noticed_at: int) -> None:
        self.weights = weights
        self.queued_at = queued_at
        self.noticed_at = noticed_at

    @classmethod
    def parse(cls, text: str) -> Model:
        """Read what `dump` wrote. Features that share a weight share a line, which makes this quick."""
        scale, *lines = text.splitlines()
        weights: dict[str, int] = {}
        for line in lines:
            weight, *names = line.split("\t")
            weights.update(dict.fromkeys(names, int(weight)))
        _, queued_at, noticed_at = scale.split("\t")
        return cls(weights, int(queued_at), int(noticed_at))

    def dump(self) -> str:
        """Write the scale, then a line for each weight with its features."""
        lines: dict[int, list[str]] = {}
        for name, weight in sorted(self.weights.items()):
            lines.setdefault(weight, [str(weight)]).append(name)
        rows = [["scale", str(self.queued_at), str(self.noticed_at)]]
        rows += [lines[weight] for weight in sorted(lines, reverse=True)]
        return "".join(["\t".join(row) + "\n" for row in rows])

    def score(self, shape: Shape) -> int:
        """Add up the weights of a sentence's features."""
        return sum(filter(None, map(self.weights.get, features(shape))))

    def confidence(self, score: float) -> float:
        """Map a score onto 0 to 0.94, rising all the way, through the two calibrated points."""
        steps = (score - self.queued_at) / (self.noticed_at - self.queued_at)
        if steps < 0:
            return QUEUED / (1 - steps) ** 2
        if steps < 1:
            return QUEUED + (NOTICED - QUEUED) * steps
        return UNMARKED_CEILING - (UNMARKED_CEILING - NOTICED) / steps


_shipped: list[Model] = []


def shipped_model() -> Model:
    """Return the model that comes with the package, reading it once."""
    if not _shipped:
        with open(WEIGHTS_PATH, "rb") as file:
            _shipped.append(Model.parse(file.read().decode()))
    return _shipped[0]
