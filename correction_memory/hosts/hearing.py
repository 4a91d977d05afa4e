"""The detector with the user's settings: the one decision behind hooks, `detect` and `scan`."""

from __future__ import annotations

from ..capture.detect import detect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..capture.candidate import Detection
    from ..store.store import Store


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
