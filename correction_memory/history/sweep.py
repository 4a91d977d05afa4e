"""The sweep: offers the session's model the prompts that the detector ranked well but did not capture."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..capture.hearing import hear
from ..capture.own_words import own_words
from ..model.records import clipped
from ..store.purged import Purged
from ..store.sessions import Session
from ..store.store import Store
from ..store.transaction import locked
from ..system import jsonl
from ..text.normalising import digest, normalise, text_key
from .bookmarks import Cursors, Ledger
from .past import History, HistoryError, Prompt, Tally
from .sweep_digest import HEADING, entry

OFFERED_NOTE = "swept"

_SHARE, _FEWEST = 1 / 5, 3
_BUDGET = 8000  # Characters.
_SECONDS, _SECONDS_IF_SLOW = 2, 45
_SHORTEST_RULE_BYTES = 10


@dataclass
class _Ranked:
    confidence: float
    transcript: str
    prompt: Prompt
    corrections: list[str]  # What the detector hears in it, though no hook may have been there to store it.


def sweep(store: Store, history: History, session: Session) -> str:
    """The digest, or "". Afterwards `session` knows where each numbered prompt is, but not its words."""
    if not store.settings.sweep:
        return ""
    layout = store.layout
    cursors = Cursors(layout, os.path.join(layout.state, f"swept-{history.name}.jsonl"))
    ranked = _rank_unread(store, history, cursors)
    chosen: list[tuple[_Ranked, str]] = []
    if ranked:
        captured = _Captured(store)
        with locked(store, 2):  # Two sessions must not both offer a prompt.
            ledger = Ledger(os.path.join(layout.state, "swept.jsonl"))
            chosen = _choose(ranked, captured, ledger["offered"])
            if chosen:
                ledger.add([("offered", [_fingerprint(item.prompt) for item, _ in chosen])])
    cursors.save()
    if not chosen:
        return ""
    places = [
        {"transcript": i.transcript, "position": i.prompt.position, "key": i.prompt.key} for i, _ in chosen
    ]
    session.set(OFFERED_NOTE, {"prompts": places})
    return "\n".join([HEADING, *(text for _, text in chosen)]) + "\n"


def _rank_unread(store: Store, history: History, cursors: Cursors) -> list[_Ranked]:
    """The best first. Sessions that there is no time for are left for the next sweep."""
    ranked = {}
    for transcript, prompt in _unread(history, cursors):
        if len(words := own_words(prompt.text).encode(errors="replace")) >= _SHORTEST_RULE_BYTES:
            heard = hear(store, prompt.text)
            corrections = [candidate.correction for candidate in heard.candidates]
            ranked[words] = _Ranked(heard.confidence, transcript, prompt, corrections)
    return sorted(ranked.values(), key=lambda item: (item.confidence, item.prompt.at), reverse=True)


def _unread(history: History, cursors: Cursors) -> Iterator[tuple[str, Prompt]]:
    transcripts = history.transcripts()
    deadline = time.monotonic() + (_SECONDS_IF_SLOW if history.is_slow else _SECONDS)
    failure, read_any = None, False
    for transcript in transcripts:
        if not (cursor := cursors.resume(transcript)):
            continue
        try:
            for prompt in transcript.prompts(cursor, Tally(), recent_only=True):
                if prompt:
                    yield transcript.name, prompt
                if time.monotonic() > deadline and not history.is_slow:  # A slow host's wait is behind us.
                    cursors.move(transcript, cursor, finished=False)
                    return
        except HistoryError as error:
            failure = error
        else:
            read_any = True
            cursors.move(transcript, cursor, finished=True)
        if time.monotonic() > deadline:
            break
    if failure and not read_any:
        raise failure


class _Captured:
    """Whether a prompt has been stored in some form, whatever became of it."""

    def __init__(self, store: Store) -> None:
        self._purged = Purged(store.layout)
        self._corrections = {text_key(record["correction"]) for record in store.read().records.values()}
        contexts = (line.get("context") for line in jsonl.read_objects(store.layout.contexts))
        self._contexts = {text_key(context) for context in contexts if isinstance(context, str)}

    def __contains__(self, item: _Ranked) -> bool:
        texts = [clipped(text) for text in (own_words(item.prompt.text), *item.corrections)]
        return text_key(texts[0]) in self._contexts or any(
            text_key(text) in self._corrections or self._purged.holds(text) for text in texts
        )


def _choose(ranked: Sequence[_Ranked], captured: _Captured, offered: set[str]) -> list[tuple[_Ranked, str]]:
    most, room = max(_FEWEST, math.ceil(len(ranked) * _SHARE)), _BUDGET - len(HEADING) - 1
    chosen: list[tuple[_Ranked, str]] = []
    seen = set(offered)
    for item in ranked:
        if not item.confidence or len(chosen) == most:  # Zero is what the user's ignore patterns give.
            break
        if (fingerprint := _fingerprint(item.prompt)) in seen or item in captured:
            continue
        text = entry(len(chosen) + 1, item.prompt)
        if (room := room - len(text) - 1) < 0:
            break
        seen.add(fingerprint)
        chosen.append((item, text))
    return chosen


def _fingerprint(prompt: Prompt) -> str:
    return digest("swept", normalise(own_words(prompt.text)))
