"""A command that began without the packages starts again, in the Python that has them."""

from __future__ import annotations

import os
import subprocess

from ..programs import InstallError
from . import first_use

_IS_RERUN = "_CORRECTION_MEMORY_RERUN"


def rerun_when_ready(
    home: str, bundle_root: str, arguments: list[str], wait_seconds: float, payload: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Raises an InstallError if they do not come. Given a hook's `payload`, it collects the reply."""
    if _IS_RERUN in os.environ:
        raise InstallError("Python packages are missing; run `correction-memory install`.")
    first_use.doubt_environment(home, bundle_root)
    python = first_use.wait_for_environment(home, bundle_root, wait_seconds)
    return subprocess.run(
        [python, "-I", "-S", os.path.join(bundle_root, "hooks", "entry.py"), *arguments],
        env={**os.environ, _IS_RERUN: "1"},
        input=payload,
        stdout=None if payload is None else subprocess.PIPE,
    )
