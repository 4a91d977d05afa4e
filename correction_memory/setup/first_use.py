"""A marketplace runs no installer, so the plugin builds its environment when it is first used."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from contextlib import suppress

from ..programs import InstallError
from . import command, environment, state

_RETRY_SECONDS = 600
# From starting a builder until it holds the lock. After that, a free lock means that it ended or died.
_START_UP_SECONDS = 15
_IS_RERUN = "_CORRECTION_MEMORY_RERUN"
_BUILDER = (
    "import sys; sys.path.insert(0, sys.argv[2]);"
    "from correction_memory.setup.first_use import build; build(*sys.argv[1:])"
)


def ensure_environment(home: str, bundle_root: str) -> str | None:
    """Start a build in the background if one is due. Return a message for the user, once, if it failed."""
    try:
        if state.ready_python(home, bundle_root):
            # A host keeps each version in a new folder, and the command must run the one in use.
            if state.read(home, state.PLUGIN_ROOT) not in ("", bundle_root):
                command.add_for_plugin(home, bundle_root)
            return None
        message = _untold_failure(home)
        _start_build(home, bundle_root, retry_after=_RETRY_SECONDS)
    except OSError:
        return None  # A read-only home could not record that the user was told. `doctor` reports it.
    return message


def doubt_environment(home: str, bundle_root: str) -> None:
    """Check it after a failed import: upgrading Python in place leaves an environment with no packages."""
    python = state.ready_python(home, bundle_root)
    if python and not environment.has_dependencies(python, bundle_root):
        with suppress(OSError):
            state.remove(home, state.SATISFIED)


def rerun_when_ready(
    home: str, bundle_root: str, arguments: list[str], wait_seconds: float, payload: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Start again in the Python that has the packages. Given a hook's `payload`, this collects the reply."""
    if _IS_RERUN in os.environ:
        raise InstallError("Python packages are missing; run `correction-memory install`.")
    doubt_environment(home, bundle_root)
    python = wait_for_environment(home, bundle_root, wait_seconds)
    return subprocess.run(
        [python, "-I", "-S", os.path.join(bundle_root, "hooks", "entry.py"), *arguments],
        env={**os.environ, _IS_RERUN: "1"},
        input=payload,
        stdout=None if payload is None else subprocess.PIPE,
    )


def wait_for_environment(home: str, bundle_root: str, seconds: float) -> str:
    """Return the Python with the packages, or raise an InstallError that says why there is none."""
    if python := state.ready_python(home, bundle_root):
        return python
    try:
        _start_build(home, bundle_root, retry_after=0)  # Someone is waiting, so a failure is retried at once.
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
            raise InstallError(
                "correction-memory is still installing its Python packages. Try again in a minute."
            )
        time.sleep(0.1)
    return python


def build(home: str, bundle_root: str) -> None:
    """The detached process runs this."""
    with state.build_lock(home, environment.LONGEST_BUILD_SECONDS) as locked:
        if not locked or state.ready_python(home, bundle_root):
            return
        try:
            python = environment.find(home, bundle_root, sys.executable)
            python = python or environment.build(home, bundle_root)
            with suppress(OSError):  # The plugin works without the command.
                command.add_for_plugin(home, bundle_root)
            state.record_python(home, bundle_root, python)
        except (InstallError, OSError) as error:
            state.write(home, state.BUILD_FAILED, str(error).rstrip(".") + ".")
            state.remove(home, state.BUILD_STARTED)


def _failure(home: str) -> str:
    reason = state.read(home, state.BUILD_FAILED)
    return reason and f"correction-memory: {reason} It will try again; corrections made meanwhile are kept."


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
    with state.build_lock(home) as locked:
        if not locked or _is_recent(home, state.BUILD_STARTED, _START_UP_SECONDS):
            return
        if _is_recent(home, state.BUILD_FAILED, retry_after) or state.ready_python(home, bundle_root):
            return
        state.write(home, state.BUILD_STARTED, "")
        state.remove(home, state.BUILD_FAILED)
    environment.start_detached(sys.executable, _BUILDER, home, os.path.abspath(bundle_root), cwd=home)
