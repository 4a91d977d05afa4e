"""lib/correction-tracker.js, for JavaScript that already requires it. One that was there is backed up."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from ..programs import Finding, ok
from . import bundle
from .swapping import write_atomically

_NAME = "correction-tracker.js"
_BACKUP = _NAME + ".before-correction-memory"
_CHECK = "JavaScript tracker"


def location(workspace: Path) -> Path:
    return workspace / "lib" / _NAME


def is_ours(workspace: Path) -> bool:
    """Whether it equals the installed or the running bundle's copy. One that was edited is the user's."""
    copies = [root / "compat" / _NAME for root in (bundle.location(workspace), bundle.source())]
    tracker = location(workspace)
    return tracker.is_file() and tracker.read_bytes() in [
        copy.read_bytes() for copy in copies if copy.exists()
    ]


def add(workspace: Path, *, replaces_ours: bool) -> Finding:
    tracker = location(workspace)
    content = (bundle.location(workspace) / "compat" / _NAME).read_bytes()
    detail = str(tracker)
    if os.path.lexists(tracker) and not replaces_ours:
        backup = _unused_backup(tracker)
        tracker.rename(backup)
        detail += f" (yours is kept as {backup.name})"
    write_atomically(tracker, content)
    return ok(_CHECK, detail)


def remove(workspace: Path) -> Finding | None:
    tracker = location(workspace)
    backup = tracker.with_name(_BACKUP)
    if os.path.lexists(tracker) and not is_ours(workspace):
        return ok(_CHECK, f"left {tracker} alone: it is not the one that was installed")
    if os.path.lexists(backup):
        backup.replace(tracker)
        return ok(_CHECK, f"restored your own {tracker}")
    tracker.unlink(missing_ok=True)
    return None


def _unused_backup(tracker: Path) -> Path:
    """The first backup is the one to restore, so later ones never replace it."""
    names = itertools.chain([_BACKUP], (f"{_BACKUP}.{number}" for number in itertools.count(2)))
    return next(tracker.with_name(name) for name in names if not os.path.lexists(tracker.with_name(name)))
