"""Stop a computation that runs away, such as a user's regular expression that backtracks."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeoutError` once the block has used this much CPU time, so a busy machine does not trip it.

    Only the main thread of a Unix process can be interrupted. Elsewhere there is no limit.
    """
    try:
        previous = signal.signal(signal.SIGVTALRM, _interrupt)
    except (AttributeError, ValueError):
        previous = None
    if previous is None:
        yield
        return
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _interrupt(*_: object) -> None:
    raise TimeoutError
