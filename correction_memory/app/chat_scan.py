"""`/reflect --scan-history`: a scan that answers within the time that a chat command has."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from contextlib import suppress

import filelock

from ..errors import CorrectionMemoryError
from ..history.scan import Scan
from ..review.conversation import is_listing, parse_flags
from ..store.layout import Layout
from ..system import files
from ..text.display import inert
from .context import Context

_FLAG = re.compile(r"(?<!\S)(?:--|—|–)scan-history(?!\S)")
_IN_BACKGROUND = "The scan goes on in the background. Send /reflect in a few minutes to see what it found."


def scan_if_asked(
    context: Context, arguments: str, seconds: float, *, detach: bool = False
) -> tuple[str, str]:
    """Returns the text to put before the review, empty if no scan was asked for, and the other arguments.

    With `detach`, a process of its own scans every host, and outlives `seconds` if it has to. Without,
    the hosts that are slow to read are left out.
    """
    others = _FLAG.sub("", arguments).strip()
    if not is_listing(arguments.strip()) or not _FLAG.search(arguments):
        return "", arguments
    parse_flags(others)  # A mistake in the other flags is reported before anything changes.
    report = _scan_detached(context.store.layout, seconds) if detach else _scan_quick_hosts(context, seconds)
    return "".join(f"{inert(line)}\n" for line in report.splitlines()) + "\n", others


def _scan_quick_hosts(context: Context, seconds: float) -> str:
    histories = context.histories()
    report = Scan(context.store, seconds=seconds).run(
        [history for history in histories if not history.is_slow]
    )
    left_out = [f"`correction-memory scan` also reads {h.title}'s history." for h in histories if h.is_slow]
    return "\n".join([report.describe(), *left_out])


def _scan_detached(layout: Layout, seconds: float) -> str:
    earlier = _take_report(layout)
    with suppress(subprocess.TimeoutExpired):
        _start(layout).wait(seconds)
    return "\n".join(
        filter(None, [earlier and f"Last time: {earlier}", _take_report(layout) or _IN_BACKGROUND])
    )


def _start(layout: Layout) -> subprocess.Popen[bytes]:
    """The host waits for a command's pipes to close, and may end its process group, so share neither."""
    start = (
        "import sys; sys.path[:] = sys.argv[2:]; from correction_memory.cli.main import main;"
        "main(['--workspace', sys.argv[1], 'chat', 'scan'])"
    )
    layout.prepare(layout.cache)
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", start, layout.root, *map(os.path.abspath, sys.path)],
        cwd=layout.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def scan_in_background(context: Context) -> None:
    """The detached process. It leaves at once if another is at work."""
    store = context.store
    lock = filelock.FileLock(os.path.join(store.layout.state, "scan-lock"), timeout=0, mode=files.PRIVATE)
    with suppress(filelock.Timeout), lock:
        try:
            report = Scan(store).run(context.histories()).describe()
        except (CorrectionMemoryError, OSError) as error:
            report = f"The scan stopped: {error}"
        files.replace(_report_path(store.layout), report.encode(errors="replace"), durable=False)


def _take_report(layout: Layout) -> str:
    report = files.read(_report_path(layout))
    return report.decode(errors="replace") if report and files.remove(_report_path(layout)) else ""


def _report_path(layout: Layout) -> str:
    return os.path.join(layout.cache, "scan-report")
