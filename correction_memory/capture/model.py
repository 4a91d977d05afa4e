"""Two linear models of a sentence, and the scale that turns a score into a confidence.

The first scores how likely a sentence of a real prompt is to be a rule. The second knows the plain ways
to state one, such as "use X, not Y", which real prompts show too seldom to learn from.
"""

from __future__ import annotations

import os

from ..text.table import Table, pack

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "weights.tsv")

QUEUED = 0.5
NOTICED = 0.85
# Only an explicit marker goes higher, since from 0.95 a capture can be delivered unreviewed.
UNMARKED_CEILING = 0.94


class Model:
    """Weights are whole hundredths of a logit, so that a sum is the same in any order, on any machine."""

    __slots__ = ("gate", "noticed_at", "queued_at", "table")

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
