"""A pending record, or an order, from what the detector heard in a prompt."""

from __future__ import annotations

from ..capture.candidate import Candidate
from ..capture.own_words import own_words
from ..model import lifecycle, records
from ..model.record import Record
from ..model.scope import scope_of
from ..store.store import Store
from ..system.project import Project
from ..text.display import MAX_TEXT
from ..text.redact import redact
from .wording import around, stands_alone

LISTENER = "listener"  # The `pattern` of a record that the host's model has read.


class Origin:
    """Where some words were said. `source` is `typed`, `rejection` or `scan`."""

    def __init__(self, source: str, channel: str, project: Project | None, text: str) -> None:
        self.source = source
        self.channel = channel
        self.project = project
        self.text = text


def to_record(store: Store, candidate: Candidate, origin: Origin) -> Record:
    typed = origin.source == "typed"
    may_go_live = typed and stands_alone(candidate.correction)
    ordered = candidate.ordered and may_go_live
    sure = candidate.confidence >= lifecycle.AUTO_STORE_CONFIDENCE
    return records.new_record(
        candidate.correction,
        store.now(),
        issue=records.clipped(candidate.issue),
        context=_context(origin.text, candidate),
        status="approved" if ordered else "pending",
        kept=ordered and candidate.for_good,
        source="order" if ordered else origin.source,
        session_channel=origin.channel[:64],
        agent=candidate.agent[:64] if candidate.agent else None,
        target=candidate.target,
        skill=candidate.skill,
        pattern=candidate.pattern,
        confidence=round(candidate.confidence, 3),
        auto_stored=store.settings.auto_store and may_go_live and sure and not ordered,
        **scope_of(None if candidate.personal else origin.project),
    )


def _context(text: str, candidate: Candidate) -> str:
    """Pastes and code are not the user's words, and are not kept."""
    words = own_words(text) or candidate.correction
    return words if len(words) <= MAX_TEXT else around(redact(words), candidate.correction, MAX_TEXT - 6)
