"""The instruction files that Copilot CLI loads, and those that Apply writes to."""

from __future__ import annotations

import os

from ...context import Context
from ...store.records import Record
from ..agents_files import AgentsFiles, folders_down_to_cwd
from . import CHANNEL, config_folder

_OWN_FILE = "copilot-instructions.md"
_PROJECT_FILES = (os.path.join(".github", _OWN_FILE), "AGENTS.md", "CLAUDE.md")  # It loads them all.


def is_in_use(context: Context) -> bool:
    return os.path.isdir(config_folder(context.environ, context.home))


def is_origin_of(record: Record) -> bool:
    return record["session_channel"] == CHANNEL


def targets(context: Context) -> AgentsFiles:
    return AgentsFiles(context, "Copilot CLI", _own_file(context), _file_of_project, (".github", ".agents"))


def instructions(context: Context) -> dict[str, bool]:
    if not is_in_use(context):
        return {}
    own = _own_file(context)
    here = [os.path.join(folder, name) for folder in folders_down_to_cwd(context) for name in _PROJECT_FILES]
    return {path: path == own for path in (own, *here) if os.path.isfile(path)}


def _own_file(context: Context) -> str:
    return os.path.join(config_folder(context.environ, context.home), _OWN_FILE)


def _file_of_project(folder: str) -> str:
    paths = (os.path.join(folder, name) for name in _PROJECT_FILES)
    return next(filter(os.path.isfile, paths), os.path.join(folder, "AGENTS.md"))
