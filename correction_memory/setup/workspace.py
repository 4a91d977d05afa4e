"""Choosing the workspace to install into."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ..context import Registration
from ..programs import Finding, InstallError, warning
from ..store import jsonl
from ..store.layout import PENDING, Layout
from ..text import files
from ..text.display import counted
from ..workspace import OWN_VARIABLE, find_workspace
from .request import Request


def choose(request: Request, hosts: Sequence[Registration]) -> Path:
    """As everywhere else, except that $OPENCLAW_WORKSPACE beats the record and OpenClaw itself is asked."""
    environ = request.environ
    if named := environ.get(OWN_VARIABLE) or environ.get("OPENCLAW_WORKSPACE"):
        environ = {**environ, OWN_VARIABLE: named}
    found = find_workspace(environ, request.home, request.cwd, request.workspace)
    if found.refused and named:
        raise InstallError(
            f"the environment names {named} as the workspace, which is inside a project. "
            "If you mean that, give it as --workspace; otherwise unset the variable."
        )
    if found.source in ("openclaw", "default"):
        for host in hosts:
            if own := host.workspace():
                return Path(own)
    return Path(found.root)


def count_corrections(workspace: str) -> int:
    layout = Layout(workspace)
    try:
        paths = [layout.record_file(name) for name in (*layout.rule_files(), PENDING)]
        return sum(len(jsonl.read_objects(path)) for path in paths) + len(files.listing(layout.parked))
    except OSError:
        return 0


def left_behind(other: str, in_use: str) -> Finding | None:
    """A warning if `other` holds corrections, which no agent gets while `in_use` is the workspace."""
    count = count_corrections(other)
    if not count or os.path.realpath(other) == os.path.realpath(in_use):
        return None
    return warning(
        "Second store",
        f"{counted(count, 'correction')} left behind in {other}, where no agent will see them",
        f'run `correction-memory --workspace "{other}" export > old.jsonl`, then `correction-memory import '
        f"old.jsonl`, and delete {Layout(other).rules}",
    )
