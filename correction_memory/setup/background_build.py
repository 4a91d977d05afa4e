"""The detached process that first_use.py starts."""

from __future__ import annotations

import contextlib
import sys

from ..programs import InstallError
from . import command, environment, state
from .build_lock import BuildLock


def build(home: str, bundle_root: str) -> None:
    with BuildLock(home, environment.LONGEST_BUILD_SECONDS) as won:
        if not won or state.ready_python(home, bundle_root):
            return
        try:
            python = sys.executable
            if not environment.was_given_wheel(python, bundle_root):
                python = environment.build(home, bundle_root)
            with contextlib.suppress(OSError):  # The plugin works without the command.
                command.add_for_plugin(home, bundle_root)
            state.record_python(home, bundle_root, python)
        except (InstallError, OSError) as error:
            state.write(home, state.BUILD_FAILED, str(error).rstrip(".") + ".")
            state.remove(home, state.BUILD_STARTED)
