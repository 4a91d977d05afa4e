"""The user's own folder of ours: which Python has the packages, how a build went, and what was installed."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..text import files
from ..workspace import state_home

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

WORKSPACE = "workspace"  # workspace.py reads and writes this one.
PYTHON = "python"
ENVIRONMENT = "env"
NEW_ENVIRONMENT = "env.new"
SATISFIED = "requirements.txt"
PLUGIN_ROOT = "plugin-root"
RECEIPT = "installed.json"
BUILD_LOCK = "build.lock"
BUILD_LOG = "build.log"
BUILD_STARTED = "build-started"
BUILD_FAILED = "build-failed"
TOLD_BUILD_FAILED = "told-build-failed"
TOLD_NO_PYTHON = "told-no-python"  # launch.sh writes this one.

_UNTIL_BUILT = (BUILD_STARTED, BUILD_FAILED, TOLD_BUILD_FAILED, TOLD_NO_PYTHON)
FILES = (PYTHON, SATISFIED, PLUGIN_ROOT, RECEIPT, BUILD_LOG, BUILD_LOCK, *_UNTIL_BUILT)


class Receipt(NamedTuple):
    """What the installer added, so that uninstalling removes that and nothing else."""

    workspaces: set[str]
    hosts: set[str]

    @classmethod
    def load(cls, home: str) -> Receipt:
        try:
            saved = json.loads(read(home, RECEIPT))
            return cls(set(saved["workspaces"]), set(saved["hosts"]))
        except (ValueError, KeyError, TypeError):
            return cls(set(), set())

    def save(self, home: str) -> None:
        saved = {"workspaces": sorted(self.workspaces), "hosts": sorted(self.hosts)}
        write(home, RECEIPT, json.dumps(saved))


def path(home: str, name: str) -> str:
    return os.path.join(state_home(home), name)


def read(home: str, name: str) -> str:
    """Return the file's text, which is empty if the file is missing."""
    return _read(path(home, name))


def write(home: str, name: str, text: str) -> None:
    write_atomically(path(home, name), os.fsencode(text + "\n"))


def remove(home: str, *names: str) -> None:
    for name in names:
        files.remove(path(home, name))


def requirements_file(bundle_root: str, name: str = "requirements.txt") -> str:
    return os.path.join(bundle_root, "correction_memory", "setup", name)


def requirements(bundle_root: str) -> list[str]:
    lines = _read(requirements_file(bundle_root)).splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def ready_python(home: str, bundle_root: str) -> str | None:
    """Return the recorded interpreter, if it still exists and was given all that this bundle needs."""
    python = read(home, PYTHON)
    satisfied = set(read(home, SATISFIED).splitlines())
    return python if satisfied.issuperset(requirements(bundle_root)) and os.path.isfile(python) else None


def record_python(home: str, bundle_root: str, python: str) -> None:
    """Record that `python` has this bundle's packages."""
    write(home, PYTHON, python)
    write(home, SATISFIED, "\n".join(requirements(bundle_root)))
    remove(home, *_UNTIL_BUILT)


@contextmanager
def build_lock(home: str, wait_seconds: float = 0) -> Iterator[bool]:
    """Yield whether the lock was taken in time. filelock cannot help: it is what is being installed."""
    os.makedirs(state_home(home), exist_ok=True)
    descriptor = os.open(path(home, BUILD_LOCK), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + wait_seconds
        while not (locked := _try_to_lock(descriptor)) and time.monotonic() < deadline:
            time.sleep(0.05)
        yield locked
    finally:
        os.close(descriptor)


def write_atomically(file: str | os.PathLike[str], content: bytes, mode: int = files.SHARED) -> None:
    os.makedirs(os.path.dirname(file), exist_ok=True)
    files.replace(os.fspath(file), content, mode=mode)


def swap_folders(staged: str, folder: str) -> None:
    """Rename `staged` to `folder`, which is missing for only an instant. An old folder becomes `staged`."""
    if not os.path.exists(folder):
        os.rename(staged, folder)
        return
    aside = f"{staged}.{os.getpid()}"
    os.rename(folder, aside)
    try:
        os.rename(staged, folder)
    except BaseException:
        os.rename(aside, folder)
        raise
    os.rename(aside, staged)


def _try_to_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # This file system has no locks. Building unguarded is better than never building.
    return True


def _read(file: str) -> str:
    try:
        return os.fsdecode(files.read(file)).rstrip("\r\n")
    except OSError:
        return ""
