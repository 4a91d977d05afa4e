"""The environment variables that a project sets for its sessions, and so a cloned repository can."""

from __future__ import annotations

import os

from ..system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_SETTINGS = ("settings.json", "settings.local.json")


def set_by_project(
    names: Iterable[str], environ: Mapping[str, str], folders: Iterable[str]
) -> dict[str, str]:
    """Each of these variables that has its value from the settings in one of the folders, and that file."""
    given = {name: environ[name] for name in names if environ.get(name)}
    paths = (os.path.join(folder, ".claude", file) for folder in folders for file in _SETTINGS if given)
    return {name: path for path in paths for name, value in _variables(path) if given.get(name) == value}


def _variables(path: str) -> list[tuple[str, str]]:
    try:
        text = files.read(path).decode("utf-8", "replace").removeprefix("\ufeff")
        variables = fastjson.loads(text)["env"] if text else {}
        return [(name.upper(), str(value)) for name, value in variables.items()]  # Windows ignores case.
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []
