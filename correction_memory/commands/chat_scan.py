"""`/reflect --scan-history`: a scan that answers within the time that a chat command has."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from contextlib import suppress

import filelock

from ..context import Context
from ..errors import CorrectionMemoryError
from ..history.scan import Scan
from ..hosts import HOSTS
from ..store.layout import Layout
from ..text import files
from ..text.display import inert

_FLAG = re.compile(r"(?<!\S)(?:--|—|–)scan-history(?!\S)")
_SECONDS = 10  # The review must still fit in the 20 that a hook has.
_IN_BACKGROUND = "The scan goes on in the background. Send /reflect in a few minutes to see what it found."


def scan_if_asked(context: Context, arguments: str) -> str:
    """The text to put before the review. A process of its own does the scan, and may outlast the reply."""
    if not _FLAG.search(arguments):
        return ""
    report = _scan_detached(context.store.layout, _SECONDS)
    return "".join(f"{inert(line)}\n" for line in report.splitlines()) + "\n"


def _scan_detached(layout: Layout, seconds: float) -> str:
    earlier = _take_report(layout)
    with suppress(subprocess.TimeoutExpired):
        _start(layout).wait(seconds)
    return "\n".join(
        filter(None, [earlier and f"Last time: {earlier}", _take_report(layout) or _IN_BACKGROUND])
    )


def _start(layout: Layout) -> subprocess.Popen[bytes]:
    """The host waits for a command's pipes to close, and may end its process group, so share neither."""
    start = "import sys; sys.path[:] = sys.argv[2:]\nfrom correction_memory.commands import chat_scan\n"
    start += "chat_scan.scan(sys.argv[1])"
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


def scan(workspace: str) -> None:
    scan_in_background(Context.here(HOSTS, workspace))
