"""The instruction files that Codex loads, and those that Apply writes to."""

from __future__ import annotations

import os

from ...context import Context
from ...store.records import Record
from ..agents_files import AgentsFiles, folders_down_to_cwd
from . import CHANNEL, config_folder


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL


def targets(context: Context) -> AgentsFiles:
    own_file = _agents_file(config_folder(context.environ, context.home))
    return AgentsFiles(context, "Codex", own_file, _agents_file)


def instructions(context: Context) -> dict[str, bool]:
    if not is_in_use(context):
        return {}
    config = config_folder(context.environ, context.home)
    found = {_agents_file(folder): folder == config for folder in (config, *folders_down_to_cwd(context))}
    return {path: is_own for path, is_own in found.items() if os.path.isfile(path)}


def _agents_file(folder: str) -> str:
    """An override hides the AGENTS.md beside it."""
    override = os.path.join(folder, "AGENTS.override.md")
    return override if os.path.isfile(override) else os.path.join(folder, "AGENTS.md")
