"""A marketplace install runs no installer, so the plugin builds its environment when it is first used.

When all is ready, which is nearly always, this costs a few tiny reads and imports nothing.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time

from ..programs import InstallError
from . import state
from .build_lock import BuildLock
from .environment import has_dependencies

_RETRY_SECONDS = 600
# From starting a builder until it holds the lock. After that, a free lock means that it ended or died.
_START_UP_SECONDS = 15
_STILL_BUILDING = "correction-memory is still installing its Python packages. Try again in a minute."


def ensure_environment(home: str, bundle_root: str) -> str | None:
    """Start a build in the background if one is due. Returns a message for the user, once, if it failed."""
    try:
        if state.ready_python(home, bundle_root):
            _follow_plugin_update(home, bundle_root)
            return None
        message = _untold_failure(home)
        _start_build(home, bundle_root, retry_after=_RETRY_SECONDS)
    except OSError:
        return None  # A read-only home could not record that the user was told. `doctor` reports it.
    return message


def doubt_environment(home: str, bundle_root: str) -> None:
    """After a failed import. Upgrading Python in place leaves an environment there, with no packages."""

    python = state.ready_python(home, bundle_root)
    if python and not has_dependencies(python, bundle_root):
        try:
            state.remove(home, state.SATISFIED)
        except OSError:
            pass


def wait_for_environment(home: str, bundle_root: str, seconds: float) -> str:
    """The interpreter with the dependencies, or an InstallError that says why there is none.

    Someone is waiting for this, so a build that failed earlier is tried again at once.
    """

    if python := state.ready_python(home, bundle_root):
        return python
    try:
        _start_build(home, bundle_root, retry_after=0)
    except OSError:
        folder = state.path(home, state.ENVIRONMENT)
        raise InstallError(
            f"correction-memory cannot create {folder} for its Python packages. Make that place writable."
        ) from None
    deadline = time.monotonic() + seconds
    while not (python := state.ready_python(home, bundle_root)):
        if failure := _failure(home):
            raise InstallError(failure)
        if time.monotonic() >= deadline:
            raise InstallError(_STILL_BUILDING)
        time.sleep(0.1)
    return python


def _failure(home: str) -> str:
    reason = state.read(home, state.BUILD_FAILED)
    return reason and f"correction-memory: {reason} It will try again; corrections made meanwhile are kept."


def _follow_plugin_update(home: str, bundle_root: str) -> None:
    """A host keeps each version in a new folder, and the command must run the one in use."""
    if state.read(home, state.PLUGIN_ROOT) not in ("", bundle_root):
        state.write(home, state.PLUGIN_ROOT, bundle_root)


def _untold_failure(home: str) -> str | None:
    if not (failure := _failure(home)):
        return None
    try:
        os.close(os.open(state.path(home, state.TOLD_BUILD_FAILED), os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return None
    return failure


def _is_recent(home: str, name: str, seconds: float) -> bool:
    try:
        return abs(time.time() - os.stat(state.path(home, name)).st_mtime) < seconds  # A clock can go back.
    except FileNotFoundError:
        return False


def _start_build(home: str, bundle_root: str, retry_after: float) -> None:

    with BuildLock(home) as won:
        if not won or _is_recent(home, state.BUILD_STARTED, _START_UP_SECONDS):
            return
        if _is_recent(home, state.BUILD_FAILED, retry_after) or state.ready_python(home, bundle_root):
            return
        state.write(home, state.BUILD_STARTED, "")
        state.remove(home, state.BUILD_FAILED)
    _detach_builder(home, bundle_root)


def _detach_builder(home: str, bundle_root: str) -> None:
    """The host waits for a hook's pipes to close, and may end its process group, so share neither."""

    start = (
        "import sys; sys.path.insert(0, sys.argv[2]);"
        "from correction_memory.setup.background_build import build; build(*sys.argv[1:])"
    )
    detached = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", start, home, os.path.abspath(bundle_root)],
        cwd=os.path.dirname(state.path(home, state.ENVIRONMENT)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=detached,
    )
