"""The detector with the user's settings: the one decision behind hooks, `detect` and `scan`."""

from __future__ import annotations

from ..text.display import MAX_TEXT
from .detect import detect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.store import Store
    from .candidate import Detection

_OPENING = 400


def hear(store: Store, text: str, previous: str = "") -> Detection:
    settings = store.settings
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    detection = detect(
        text,
        prev=previous,
        threshold=settings.threshold,
        patterns=settings.patterns,
        ignore=settings.ignore_patterns,
        agents=(*settings.agent_types, *settings.agent_names, *with_rules),
    )
    if not settings.capture:
        detection.candidates = [candidate for candidate in detection.candidates if candidate.ordered]
    return detection


def why_no_order(store: Store, text: str) -> str:
    """A line for someone who would otherwise believe that their over-long order was kept."""
    if len(text) <= MAX_TEXT or "<pasted_content" in text:
        return ""
    begins_as_order = any(candidate.ordered for candidate in hear(store, text[:_OPENING]).candidates)
    return f"That was not kept as a rule: it is over {MAX_TEXT:,} characters." if begins_as_order else ""
