"""GitHub Copilot CLI, and where it keeps its files."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ..payload import stretch_of

CHANNEL = "copilot"
TRANSCRIPT = "events.jsonl"
# The reason for which an agent is sent back returns as a prompt, so it starts with this.
OUR_REASON = "[correction-memory] "


def config_folder(environ: Mapping[str, str], home: str) -> str:
    return environ.get("COPILOT_HOME") or os.path.join(home, ".copilot")


def has_other_client(transcript: str) -> bool:
    """Tells whether a program drives the session, through the SDK or an editor's protocol."""
    facts = stretch_of(os.path.join(os.path.dirname(transcript), "workspace.yaml"), 0, 10_000).splitlines()
    return any(line.startswith(b"client_name:") and line != b"client_name: github/cli" for line in facts)
