"""The listener's calls and tokens by day, which is also what holds it to the daily cap."""

from __future__ import annotations

import os
import time
from collections import Counter
from typing import Any

from ...store import jsonl
from ...store.store import Store
from ...store.transaction import locked
from ...text import files
from ...text.display import counted, shorten
from ...text.redact import redact

_DAYS_KEPT = 30
_LOCK_WAIT_SECONDS = 3
_COUNTS = ("calls", "answered", "input_tokens", "output_tokens")


def reserve(store: Store, wanted: int) -> int:
    """How many of these calls may be made. They count from now on, whatever becomes of them."""
    with locked(store, _LOCK_WAIT_SECONDS):
        granted = max(0, min(wanted, store.settings.listener_daily_calls - calls_today(store)))
        if granted:
            _add(store, {"calls": granted})
    return granted


def note_reply(store: Store, tokens: dict[str, Any], problem: str) -> None:
    counts = _counts({**tokens, "calls": 0, "answered": int(not problem)})
    with locked(store, _LOCK_WAIT_SECONDS):
        _add(store, counts, problem=shorten(redact(problem[:2000]), 200))


def calls_today(store: Store) -> int:
    return _counts(_days(store).get(_day(store.now()), {}))["calls"]


def last_problem(store: Store) -> str:
    """Why the latest call gave nothing. Empty if it was answered."""
    days = _days(store)
    return str(days[max(days)].get("problem", "")) if days else ""


def totals(store: Store) -> dict[str, int]:
    total = sum(map(_counts, _days(store).values()), Counter[str]())
    return {key: total[key] for key in _COUNTS}


def describe(store: Store) -> str:
    total = totals(store)
    return (
        f"{calls_today(store)} of {store.settings.listener_daily_calls} calls today. In {_DAYS_KEPT} days: "
        f"{counted(total['calls'], 'call')}, {total['answered']} answered, "
        f"{total['input_tokens']:,} tokens in and {total['output_tokens']:,} out."
    )


def _add(store: Store, counts: dict[str, int], **notes: str) -> None:
    days, today = _days(store), _day(store.now())
    line = days.get(today, {})
    days[today] = {**line, "day": today, **(_counts(line) + Counter(counts)), **notes}
    files.replace(_path(store), jsonl.dump_lines(days.values()), durable=False)


def _days(store: Store) -> dict[str, dict[str, Any]]:
    first = _day(store.now() - _DAYS_KEPT * 86400)
    lines = jsonl.read_objects(_path(store))
    return {line["day"]: line for line in lines if isinstance(line.get("day"), str) and line["day"] > first}


def _counts(line: dict[str, Any]) -> Counter[str]:
    return Counter({key: line[key] for key in _COUNTS if isinstance(line.get(key), int)})


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _path(store: Store) -> str:
    return os.path.join(store.layout.state, "listener.jsonl")
