"""What the detector returns. Plain classes, since the prompt hook cannot afford to import dataclasses."""

from __future__ import annotations

MAX_AGENT_CHARS = 64


class Candidate:
    """One correction heard in a prompt."""

    __slots__ = (
        "agent",
        "confidence",
        "correction",
        "for_good",
        "issue",
        "ordered",
        "pattern",
        "personal",
        "skill",
        "target",
    )

    def __init__(
        self,
        *,
        pattern: str,
        confidence: float,
        correction: str,
        issue: str = "",
        agent: str | None = None,
        target: str = "memory",
        skill: str | None = None,
        personal: bool = False,
        ordered: bool = False,
    ) -> None:
        self.for_good = False  # An order to remember, as against one to log.
        self.pattern = pattern
        self.confidence = confidence
        self.correction = correction
        self.issue = issue  # What was wrong; empty if the user did not say.
        self.agent = agent  # None is every agent.
        self.target = target  # skill, agent, memory or preference.
        self.skill = skill
        self.personal = personal  # Holds in every project.
        self.ordered = ordered  # The user ordered it stored, so it needs no review.

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"Candidate({fields})"


class Detection:
    """A prompt's rank from 0 to 1, and its corrections, best first. With none, it is not captured."""

    __slots__ = ("candidates", "confidence", "passes_gate", "problem")

    def __init__(self, confidence: float, candidates: list[Candidate], *, passes_gate: bool = False) -> None:
        self.confidence = confidence
        self.candidates = candidates
        self.passes_gate = passes_gate  # Worth a model's reading. An order is not: it is stored as typed.
        self.problem = ""  # A line for the user about a setting that could not be applied.

    def __repr__(self) -> str:
        return f"Detection({self.confidence!r}, {self.candidates!r}, passes_gate={self.passes_gate})"
