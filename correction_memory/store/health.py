"""What `doctor` reads: when each hook last ran, and the faults that hooks kept from the user's way."""

from __future__ import annotations

import os

from ..system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .layout import Layout

_FAULTS_KEPT = 50
_QUIET_SECONDS = 86400


def beat(layout: Layout, hook: str) -> None:
    """`hook` is a file name such as `claude-prompt`."""
    path = os.path.join(layout.heartbeats, hook)
    try:
        try:
            os.utime(path)
        except FileNotFoundError:
            layout.prepare(layout.heartbeats)
            files.append(path, b"", durable=False)
    except OSError:
        pass


def last_runs(layout: Layout) -> dict[str, float]:
    stamps = {
        name: files.stamp(os.path.join(layout.heartbeats, name)) for name in files.listing(layout.heartbeats)
    }
    return {name: stamp[1] / 1e9 for name, stamp in stamps.items() if stamp}


def faults(layout: Layout) -> list[dict[str, Any]]:
    """Oldest first, each with `ts`, `hook`, `message` and `detail`."""
    from ..system.jsonl import read_objects

    return read_objects(layout.faults)


def log_fault(layout: Layout, now: float, hook: str, message: str, detail: str = "") -> bool:
    """False if the same fault was logged within a day: the user has been told. Raises OSError."""
    from ..system.jsonl import dump_lines
    from ..text.redact import redact
    from ..text.times import to_iso

    message = redact(message[:2000])
    known, since = faults(layout), to_iso(now - _QUIET_SECONDS)
    if any(fault.get("message") == message and fault.get("ts", "") > since for fault in known):
        return False
    fault = {"ts": to_iso(now), "hook": hook, "message": message, "detail": redact(detail[-4000:])}
    layout.prepare()
    files.replace(layout.faults, dump_lines([*known, fault][-_FAULTS_KEPT:]), durable=False)
    return True
