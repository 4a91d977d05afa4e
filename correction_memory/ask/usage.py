"""Counts calls, tokens and failures by day and task, and holds calls to their caps."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..store import jsonl
from ..store.store import Store
from ..text import files
from . import Budget, Reply

DAYS_KEPT = 30
_LOCK_WAIT_SECONDS = 3

_budgets_lock = threading.Lock()

Line = dict[str, Any]


class Usage(NamedTuple):
    calls: int = 0
    answered: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    findings: int = 0

    @property
    def failures(self) -> int:
        return self.calls - self.answered


class PastCall(NamedTuple):
    day: str
    task: str
    route: str
    problem: str  # Empty if it was answered.


def reserve(store: Store, task: str, budget: Budget | None) -> bool:
    """Count a call before it is made. Return False if a cap forbids it."""
    if budget:
        with _budgets_lock:
            if budget.calls >= budget.limit:
                return False
            budget.calls += 1
    try:
        with _todays_line(store, task) as line:
            if not budget and calls_today(store) >= store.settings.listener_daily_calls:
                return False
            _add(line, calls=1, budgeted=1 if budget else 0)
    except OSError:
        return budget is not None  # The daily cap cannot be kept without its file.
    return True


def record(store: Store, task: str, route: str, reply: Reply, budget: Budget | None) -> None:
    if budget:
        with _budgets_lock:
            budget.input_tokens += reply.input_tokens
            budget.output_tokens += reply.output_tokens
            if reply.error:
                budget.failures += 1
                budget.problem = reply.error
    with suppress(OSError), _todays_line(store, task) as line:
        _add(line, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        line.update(route=route, problem=reply.error)
        if reply.error:
            line.update(failed_route=route, failure=reply.error)
        else:
            _add(line, answered=1)


def record_findings(store: Store, task: str, count: int) -> None:
    with suppress(OSError), _todays_line(store, task) as line:
        _add(line, findings=count)


def calls_today(store: Store) -> int:
    """Return the calls that count against the daily cap."""
    lines = [line for line in _read(store) if line["day"] == _day(store.now())]
    return sum(_count(line, "calls") - _count(line, "budgeted") for line in lines)


def by_task(store: Store) -> dict[str, Usage]:
    """Return each task's totals for the days that are kept."""
    lines = _read(store)
    totals = {}
    for task in sorted({line["task"] for line in lines}):
        its_lines = [line for line in lines if line["task"] == task]
        totals[task] = Usage(*(sum(_count(line, key) for line in its_lines) for key in Usage._fields))
    return totals


def describe(store: Store) -> list[str]:
    """Return a line about the daily cap, and one for each task. With no calls, return none."""
    if not (totals := by_task(store)):
        return []
    cap = store.settings.listener_daily_calls
    lines = [f"{calls_today(store)} of {cap} calls today. In {DAYS_KEPT} days:"]
    for task, total in totals.items():
        line = f"{task}: {total.calls} asked, {total.answered} answered, {total.failures} failed, "
        line += f"{total.input_tokens:,} tokens in and {total.output_tokens:,} out"
        lines.append(f"{line}; findings: {total.findings}." if task == "judge" else f"{line}.")
    return lines


def why_unanswered(store: Store) -> str:
    """Returns why the call that a hook has just tried gave nothing."""
    last = last_call(store)
    if calls_today(store) >= store.settings.listener_daily_calls:
        return f"today's {store.settings.listener_daily_calls} calls (`listener_daily_calls`) are used up"
    return last.problem if last and last.problem else "the model could not be asked"


def last_call(store: Store) -> PastCall | None:
    return _latest(store, "route", "problem")


def last_failure(store: Store) -> PastCall | None:
    return _latest(store, "failed_route", "failure")


def _latest(store: Store, route_key: str, problem_key: str) -> PastCall | None:
    for line in reversed(_read(store)):
        if route_key in line:
            return PastCall(line["day"], line["task"], str(line[route_key]), str(line.get(problem_key, "")))
    return None


@contextmanager
def _todays_line(store: Store, task: str) -> Iterator[Line]:
    """Yield the line to change. It is written last, so that the file is in the order of use."""
    import filelock

    store.layout.prepare()
    lock = os.path.join(store.layout.state, "listener-lock")
    with filelock.FileLock(lock, timeout=_LOCK_WAIT_SECONDS, mode=files.PRIVATE):
        lines = {(line["day"], line["task"]): line for line in _read(store)}
        today = _day(store.now())
        line = lines.pop((today, task), {"day": today, "task": task})
        before = dict(line)
        yield line
        if line != before:
            files.replace(_path(store), jsonl.dump_lines([*lines.values(), line]), durable=False)


def _read(store: Store) -> list[Line]:
    first = _day(store.now() - DAYS_KEPT * 86400)
    lines = [line for line in jsonl.read_objects(_path(store)) if isinstance(line.get("day"), str)]
    # Release 0.2 had one task, and did not name it.
    return [{**line, "task": str(line.get("task", "listen"))} for line in lines if line["day"] > first]


def _add(line: Line, **counts: int) -> None:
    for key, count in counts.items():
        line[key] = _count(line, key) + count


def _count(line: Line, key: str) -> int:
    count = line.get(key)
    return count if isinstance(count, int) else 0


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _path(store: Store) -> str:
    return os.path.join(store.layout.state, "listener.jsonl")
