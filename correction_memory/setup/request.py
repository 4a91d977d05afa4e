"""What the user asked of `install.sh` or `correction-memory install`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Request(NamedTuple):
    home: str
    cwd: str
    environ: Mapping[str, str]
    workspace: str | None = None
    host: str | None = None
    with_mcp: bool = False
    # The interpreter that is running, if a wheel may have put the dependencies there.
    own_python: str | None = None
