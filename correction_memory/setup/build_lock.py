"""One build of the environment at a time. filelock is among the things being installed, so it cannot help."""

from __future__ import annotations

import os
import sys
import time

from . import state


class BuildLock:
    """Entering gives whether the lock was won in time. The system releases it if its holder dies."""

    def __init__(self, home: str, wait_seconds: float = 0) -> None:
        self._path = state.path(home, state.BUILD_LOCK)
        self._wait_seconds = wait_seconds

    def __enter__(self) -> bool:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait_seconds
        while not _try_to_lock(self._descriptor):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
        return True

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)


def _try_to_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # This file system has no locks. Building unguarded is better than never building.
    return True
