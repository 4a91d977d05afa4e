"""The second half of a scan: a model reads this project's likely corrections, several to a call."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..ask import Budget, ask, can_ask, is_ignored
from ..capture import listener
from ..capture.capturing import LISTENER, Origin
from ..capture.detect import detect_with_settings
from ..capture.exchange import Answer, Exchange, Reading, read_answer
from ..context import Context
from ..project import same_project
from ..store import jsonl
from ..store.contexts import Purged
from ..store.records import Record, changed, clipped
from ..store.scope import holds_in
from ..text.display import counted
from ..text.own_words import own_words
from ..text.redact import redact
from ..text.terms import digest, text_key
from ..text.times import to_iso
from .past import History, HistoryError, Prompt, Tally
from .scan import Cursors, settings_fingerprint

MOST_CALLS = 20
_BATCH_CHARS = 12_000
_MOST_IN_BATCH = 20
_CALLS_AT_ONCE = 4
_CALL_SECONDS = 90
BATCH_NOTE = (
    "There are several messages, by number. "
    'Judge each alone, and answer {"1": {"rules": []}, "2": ...} for all of them.'
)


class _Item(NamedTuple):
    confidence: float
    host: str
    prompt: Prompt
    exchange: Exchange
    captures: list[str]  # The ids of what the detector queued from it.


class ScanListener:
    """Finds the prompts to ask about when it is made, so that the user can be told the cost first."""

    def __init__(self, context: Context, histories: Sequence[History], since: float = 0) -> None:
        self._context = context
        self._since = since
        store = context.store
        place = digest(context.project.path if context.project else "", settings_fingerprint(store))
        self._cursors = Cursors(store.layout, os.path.join(store.layout.cache, f"scan-listener-{place}"))
        usable = [history for history in histories if self._may_read(history)]
        items = sorted(self._items(usable), key=lambda item: -item.confidence) if usable else []
        batches = list(_batches(items))
        self._batches = batches[:MOST_CALLS]
        self._left = sum(map(len, batches[MOST_CALLS:]))
        self._unanswered = 0
        self._budget = Budget(MOST_CALLS)
        self.calls = len(self._batches)
        self.added: list[Record] = []
        self.replaced: set[str] = set()

    def announcement(self) -> str:
        if not self.calls:
            return ""
        prompts = counted(sum(map(len, self._batches)), "prompt")
        return f"Asking a model about {prompts} of this project, redacted, in {counted(self.calls, 'call')}."

    def run(self, watch: Callable[[int], None]) -> str:
        """Ask, store each answer as it comes, and return what the user should know of the outcome."""
        with ThreadPool(_CALLS_AT_ONCE) as pool:  # An executor's threads would hold up Ctrl-C.
            answers = pool.imap(self._ask, self._batches)
            for done, batch in enumerate(self._batches):
                watch(done)
                self._store(batch, next(answers))
        if not (self._left or self._unanswered):
            self._cursors.save()
        return self._outcome()

    def _outcome(self) -> str:
        lines = []
        if sum(map(len, self._batches)) > self._unanswered:
            lines.append(f"The model worded {counted(len(self.added), 'rule')}.")
        if self._unanswered:
            cause = f" ({self._budget.problem})" if self._budget.problem else ""
            prompts = counted(self._unanswered, "prompt")
            lines.append(f"For {prompts} there was no usable answer{cause}, so the detector decided.")
        if self._left:
            prompts = counted(self._left, "prompt")
            lines.append(f"A scan makes at most {MOST_CALLS} calls. Run it again for {prompts} more.")
        return "\n".join(lines)

    def _may_read(self, history: History) -> bool:
        """Outside a project, only a host that has no projects counts as being here."""
        context = self._context
        if not (context.store.settings.sweep and context.may_listen):
            return False
        is_here = context.hosts[history.name].has_projects == bool(context.project)
        return is_here and can_ask(context, "listen", history.name)

    def _items(self, histories: Sequence[History]) -> Iterator[_Item]:
        store = self._context.store
        seen = listener.read_messages(store)
        purged = Purged(store.layout)
        known = _KnownRecords(self._context)
        for host, prompt in self._prompts(histories):
            words = own_words(prompt.text)
            if (key := listener.fingerprint(prompt.text)) in seen or is_ignored(store.settings, prompt.text):
                continue
            seen.add(key)
            detection = detect_with_settings(store, prompt.text)
            if not (detection.passes_gate or (words and prompt.refused and store.settings.capture)):
                continue
            texts = [clipped(text) for text in (words, *(c.correction for c in detection.candidates))]
            if not any(map(purged.holds, texts)) and (captures := known.open_captures(texts)) is not None:
                exchange = Exchange.of(prompt.text, prompt.previous, refused=prompt.refused)
                yield _Item(detection.confidence, host, prompt, exchange, captures)

    def _prompts(self, histories: Sequence[History]) -> Iterator[tuple[str, Prompt]]:
        """What cannot be read has been reported by the scan's first half."""
        for history in histories:
            transcripts = []
            with suppress(HistoryError):
                transcripts = list(history.transcripts())
            for transcript in transcripts:
                if not (cursor := self._cursors.resume(transcript, self._since)):
                    continue
                with suppress(HistoryError):
                    for prompt in transcript.prompts(cursor, Tally()):
                        is_here = prompt and same_project(self._context.project, prompt.project)
                        if prompt and is_here and not 0 < prompt.at < self._since:
                            yield history.name, prompt
                    self._cursors.move(transcript, cursor, finished=True)

    def _ask(self, batch: Sequence[_Item]) -> dict[str, Any]:
        data = {number: item.exchange.data() for number, item in enumerate(batch, 1)}
        answers = ask(
            self._context,
            "listen",
            data,
            dict[str, Any],
            seconds=_CALL_SECONDS,
            budget=self._budget,
            host=batch[0].host,
            note=BATCH_NOTE,
        )
        return answers or {}

    def _store(self, batch: Sequence[_Item], answers: dict[str, Any]) -> None:
        for number, item in enumerate(batch, 1):
            reading = None
            with suppress(ValidationError):
                reading = read_answer(Answer.model_validate(answers.get(str(number))), item.exchange)
            if reading:
                self._replace(item, reading)
            else:
                self._unanswered += 1

    def _replace(self, item: _Item, reading: Reading) -> None:
        store = self._context.store
        prompt = item.prompt
        with store.transaction() as transaction:
            captures = listener.undecided(transaction, item.captures)
            if captures is not None:
                origin = Origin("scan", prompt.channel, prompt.project, prompt.text)
                said = {
                    "ts": to_iso(min(prompt.at or transaction.now, transaction.now)),
                    "renewed_at": to_iso(transaction.now),
                    "count": max((capture["count"] for capture in captures), default=1),
                }
                fresh = [changed(r, **said) for r in listener.to_records(store, reading, origin, captures)]
                taken = listener.replace_captures(transaction, captures, fresh, reading)
                new = (result.record for result in taken if result.kind == "new")
                self.added += [record for record in new if record["id"] not in item.captures]
                self.replaced.update(
                    key for key in item.captures if listener.undecided(transaction, [key]) is None
                )
        listener.mark_as_read(store, [prompt.text])


class _KnownRecords:
    """What has been stored from past prompts, whatever became of it."""

    def __init__(self, context: Context) -> None:
        self._project = context.project
        self._records = context.store.read().records
        self._ids: dict[str, set[str]] = {}
        for record in self._records.values():
            self._ids.setdefault(text_key(record["correction"]), set()).add(record["id"])
        for line in jsonl.read_objects(context.store.layout.contexts):
            self._ids.setdefault(text_key(str(line.get("context"))), set()).add(str(line.get("id")))

    def open_captures(self, texts: Sequence[str]) -> list[str] | None:
        """Return the ids of the captures that have these words, or None if one of them is settled."""
        captures = []
        for record_id in sorted({key for text in texts for key in self._ids.get(text_key(redact(text)), ())}):
            record = self._records.get(record_id)
            if record and not holds_in(record, self._project):
                continue
            if not record or record["status"] != "pending" or record["pattern"] == LISTENER:
                return None
            if record["source"] not in ("scan", "typed", "rejection") or record["auto_stored"]:
                return None
            captures.append(record_id)
        return captures


def _batches(items: Sequence[_Item]) -> Iterator[list[_Item]]:
    """Each batch holds one host's prompts, in the order given."""
    for host in dict.fromkeys(item.host for item in items):
        batch: list[_Item] = []
        room = _BATCH_CHARS
        for item in (item for item in items if item.host == host):
            size = len(json.dumps(item.exchange.data(), ensure_ascii=False))
            if batch and (size > room or len(batch) == _MOST_IN_BATCH):
                yield batch
                batch = []
                room = _BATCH_CHARS
            batch.append(item)
            room -= size
        yield batch
