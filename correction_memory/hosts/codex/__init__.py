"""Codex, and where it keeps its files."""

from __future__ import annotations

import os
from collections.abc import Mapping

CHANNEL = "codex"


def config_folder(environ: Mapping[str, str], home: str) -> str:
    return environ.get("CODEX_HOME") or os.path.join(home, ".codex")
