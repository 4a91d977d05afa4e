"""Our per-user folder: which Python has the dependencies, and which ones. Hooks read this on the hot path."""

from __future__ import annotations

import os

from ..text import files
from ..workspace import state_home
from .swapping import write_atomically

WORKSPACE = "workspace"  # locate.py reads and writes this one.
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

SETBACKS = (BUILD_STARTED, BUILD_FAILED, TOLD_BUILD_FAILED, TOLD_NO_PYTHON)
FILES = (PYTHON, SATISFIED, PLUGIN_ROOT, RECEIPT, BUILD_LOG, BUILD_LOCK, *SETBACKS)


def path(home: str, name: str) -> str:
    return os.path.join(state_home(home), name)


def read(home: str, name: str) -> str:
    """The file's text, or nothing if it is missing."""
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
    """The recorded interpreter, if it still exists and was given all that this bundle needs."""
    python = read(home, PYTHON)
    satisfied = set(read(home, SATISFIED).splitlines())
    return python if satisfied.issuperset(requirements(bundle_root)) and os.path.isfile(python) else None


def record_python(home: str, bundle_root: str, python: str) -> None:
    """Note that `python` has this bundle's dependencies."""
    write(home, PYTHON, python)
    write(home, SATISFIED, "\n".join(requirements(bundle_root)))
    remove(home, *SETBACKS)


def _read(file: str) -> str:
    try:
        return os.fsdecode(files.read(file)).rstrip("\r\n")
    except OSError:
        return ""
