"""The detector with the user's settings: the one decision behind hooks, `detect` and `scan`."""

from __future__ import annotations

from ..text.display import MAX_TEXT
from .detect import detect, is_overlong_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.store import Store
    from .candidate import Detection


def hear(store: Store, text: str) -> Detection:
    settings = store.settings
    detection = detect(
        text,
        threshold=settings.threshold,
        patterns=settings.patterns,
        ignore=settings.ignore_patterns,
        agents=_agents(store),
    )
    if not settings.capture:
        detection.candidates = [candidate for candidate in detection.candidates if candidate.ordered]
        detection.passes_gate = False
    return detection


def why_no_order(store: Store, text: str) -> str:
    """A line for someone who would otherwise believe that their over-long order was kept."""
    if len(text) > MAX_TEXT and is_overlong_order(text, _agents(store)):
        return f"That was not kept as a rule: it is over {MAX_TEXT:,} characters."
    return ""


def _agents(store: Store) -> tuple[str, ...]:
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    return (*store.settings.agent_types, *store.settings.agent_names, *with_rules)
