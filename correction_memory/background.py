"""Starts one of our own commands in a process that outlives the hook."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from .ask import STARTED_BY_VARIABLE
from .context import Context
from .programs import start_detached

_ENTRY = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "hooks", "entry.py")


def start(context: Context, arguments: Sequence[str], stdin: bytes = b"") -> None:
    command = [sys.executable, "-I", "-S", _ENTRY, "cli", "--workspace", context.store.layout.root]
    cwd = context.cwd if os.path.isdir(context.cwd) else context.home
    environ = {**context.environ, STARTED_BY_VARIABLE: context.host or ""}
    start_detached(*command, *arguments, cwd=cwd, env=environ, stdin=stdin)
