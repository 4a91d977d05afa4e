"""The sweep: offers the session's model the prompts that the detector ranked well but did not capture."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..capture.detect import hear
from ..capture.own_words import own_words
from ..review.wording import without_sources
from ..store import jsonl
from ..store.purged import Purged
from ..store.records import clipped
from ..store.sessions import Session
from ..store.store import Store
from ..text import files
from ..text.terms import digest, normalise, text_key
from .bookmarks import Cursors, Ledger
from .past import History, HistoryError, Prompt, Tally
from .sweep_digest import HEADING, entry

OFFERED_NOTE = "swept"

_SHARE, _FEWEST = 1 / 5, 3
_BUDGET, _LEAST_ROOM = 8000, 1000  # Characters.
_SECOND_RULE = 0.3  # What is left of a captured prompt must rank this well.
_SECONDS, _SECONDS_IF_SLOW = 2, 45
_SHORTEST_RULE_BYTES = 10


@dataclass
class _Ranked:
    confidence: float
    transcript: str
    prompt: Prompt
    corrections: list[str]  # What the detector hears in it, though no hook may have been there to store it.


def sweep(store: Store, history: History, session: Session, room: int = _BUDGET) -> str:
    """The digest, or "". Afterwards `session` knows where each numbered prompt is, but not its words.

    The same prompts come again until `settle` is called: a model may never get to them.
    """
    if not store.settings.sweep or room < _LEAST_ROOM:
        return ""
    settled, unsettled = _cursor_files(store, history)
    if read := files.read(settled):
        files.replace(unsettled, read, durable=False)
    else:
        files.remove(unsettled)
    cursors = Cursors(store.layout, unsettled)
    ranked = _rank_unread(store, history, cursors)
    room = min(room, _BUDGET)
    chosen = _choose(ranked, _Captured(store), _ledger(store)["offered"], room) if ranked else []
    cursors.save()
    if not chosen:
        settle(store, history, [])
        return ""
    places = [
        {"transcript": i.transcript, "position": i.prompt.position, "key": i.prompt.key} for i, _ in chosen
    ]
    session.set(OFFERED_NOTE, {"prompts": places, "marks": [_fingerprint(i.prompt) for i, _ in chosen]})
    return "\n".join([HEADING, *(text for _, text in chosen)]) + "\n"


def settle(store: Store, history: History, fingerprints: Sequence[str]) -> None:
    """The last digest has been answered, so the next sweep goes on from where that one stopped."""
    pass_over(store, fingerprints)
    settled, unsettled = _cursor_files(store, history)
    with suppress(FileNotFoundError):
        os.replace(unsettled, settled)


def pass_over(store: Store, fingerprints: Sequence[str]) -> None:
    """A model has read these prompts, so no sweep offers them."""
    if fingerprints:
        _ledger(store).add([("offered", fingerprints)])


def _cursor_files(store: Store, history: History) -> tuple[str, str]:
    stem = os.path.join(store.layout.state, f"swept-{history.name}")
    return f"{stem}.jsonl", f"{stem}-unsettled.jsonl"


def _ledger(store: Store) -> Ledger:
    return Ledger(os.path.join(store.layout.state, "swept.jsonl"))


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
    """What has been stored in some form, whatever became of it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._purged = Purged(store.layout)
        records = store.read().records
        self._corrections = {text_key(record["correction"]) for record in records.values()}
        self._by_context: dict[str, list[str]] = {}
        for line in jsonl.read_objects(store.layout.contexts):
            if isinstance(line.get("context"), str):
                record = records.get(str(line.get("id")))
                wordings = self._by_context.setdefault(text_key(line["context"]), [])
                wordings += [record["correction"]] if record else []

    def rest_of(self, item: _Ranked) -> Prompt | None:
        """The prompt less the sentences that were captured, if that may still hold a rule."""
        words = own_words(item.prompt.text)
        whole, *heard = (clipped(text) for text in (words, *item.corrections))
        if any(map(self._purged.holds, (whole, *heard))):
            return None
        stored = [text for text in (whole, *heard) if text_key(text) in self._corrections]
        if not stored and text_key(whole) not in self._by_context:
            return item.prompt
        stored += self._by_context.get(text_key(whole), [])
        words = "" if whole in stored else without_sources(words, stored)
        is_promising = stored and words and hear(self._store, words).confidence >= _SECOND_RULE
        return replace(item.prompt, text=words) if is_promising else None


def _choose(
    ranked: Sequence[_Ranked], captured: _Captured, offered: set[str], room: int
) -> list[tuple[_Ranked, str]]:
    most, room = max(_FEWEST, math.ceil(len(ranked) * _SHARE)), room - len(HEADING) - 1
    chosen: list[tuple[_Ranked, str]] = []
    seen = set(offered)
    for item in ranked:
        if not item.confidence or len(chosen) == most:  # Zero is what the user's ignore patterns give.
            break
        if (fingerprint := _fingerprint(item.prompt)) in seen or not (rest := captured.rest_of(item)):
            continue
        text = entry(len(chosen) + 1, rest)
        if (room := room - len(text) - 1) < 0:
            break
        seen.add(fingerprint)
        chosen.append((item, text))
    return chosen


def _fingerprint(prompt: Prompt) -> str:
    return fingerprint_of(prompt.text)


def fingerprint_of(text: str) -> str:
    return digest("swept", normalise(own_words(text)))
