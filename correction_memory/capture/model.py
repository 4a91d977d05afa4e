"""A linear model of a sentence, and the scale that turns its score into a confidence."""

from __future__ import annotations

from .table import Table, pack, path_of, read

WEIGHTS_PATH = path_of("weights.tsv")

GATE = 0.1
QUEUED = 0.5
NOTICED = 0.85
# Only an explicit marker goes higher, since from 0.95 a capture can be delivered unreviewed.
UNMARKED_CEILING = 0.94


class Model:
    """Weights are whole hundredths of a logit, so that a sum is the same in any order, on any machine."""

    __slots__ = ("_weights", "noticed_at", "packed", "queued_at")

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self._weights = Table(packed)
        self.queued_at = int(self._weights["queued at"])
        self.noticed_at = int(self._weights["noticed at"])

    @classmethod
    def of(cls, weights: dict[str, int], queued_at: int, noticed_at: int) -> Model:
        """Make a model from its weights, and the scores at which it queues and gives notice."""
        entries = {**weights, "queued at": queued_at, "noticed at": noticed_at}
        return cls(pack({name: str(number) for name, number in entries.items()}))

    def score(self, features: set[str]) -> int:
        """Add up the weights of a sentence's features."""
        return sum(map(int, filter(None, map(self._weights.__getitem__, features))))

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
        _shipped.append(Model(read(WEIGHTS_PATH)))
    return _shipped[0]
