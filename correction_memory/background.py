"""Starts one of our own commands in a process that outlives the hook."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence

from .ask import STARTED_BY_VARIABLE
from .context import Context

_ENTRY = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "hooks", "entry.py")


def start(context: Context, arguments: Sequence[str], stdin: bytes = b"") -> subprocess.Popen[bytes]:
    """The host waits for a hook's pipes to close, and may end its process group, so share neither."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", _ENTRY, "cli", "--workspace", context.store.layout.root, *arguments],
        cwd=context.cwd if os.path.isdir(context.cwd) else context.home,
        env={**context.environ, STARTED_BY_VARIABLE: context.host or ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(stdin)
    return process
