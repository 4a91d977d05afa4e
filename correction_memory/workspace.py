"""Finds the one workspace that serves all hosts and projects, and the project around a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from .project import Project, find_project, find_repository, folders_below_home, folders_up_from, is_inside
from .store import jsonl
from .text import files

_SETTINGS = ("settings.json", "settings.local.json")

OWN_VARIABLE = "CORRECTION_MEMORY_WORKSPACE"
OPENCLAW_VARIABLES = ("OPENCLAW_WORKSPACE", "OPENCLAW_WORKSPACE_DIR")
_OPENCLAW_STATE = "OPENCLAW_STATE_DIR"
_HOME_VARIABLES = ("HOME", "USERPROFILE")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)
_PROJECT_MARKERS = ("CLAUDE.md", "AGENTS.md", ".claude", "pyproject.toml", "package.json")


def set_by_project(
    names: Iterable[str], environ: Mapping[str, str], folders: Iterable[str]
) -> dict[str, str]:
    """Maps each variable whose value comes from the settings in one of the folders to that file."""
    given = {name: environ[name] for name in names if environ.get(name)}
    paths = (os.path.join(folder, ".claude", file) for folder in folders for file in _SETTINGS if given)
    return {name: path for path in paths for name, value in _variables(path) if given.get(name) == value}


def _variables(path: str) -> list[tuple[str, str]]:
    try:
        text = files.read(path).decode("utf-8", "replace").removeprefix("\ufeff")
        variables = jsonl.loads(text)["env"] if text else {}
        return [(name.upper(), str(value)) for name, value in variables.items()]  # Windows ignores case.
    except _UNREADABLE:
        return []


class Workspace(NamedTuple):
    root: str
    source: str  # `flag`, `record`, `openclaw`, `default` or a variable's name.
    refused: list[str]


def home_folder() -> str:
    return os.path.expanduser("~")


def current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # Deleted under us.
        return home_folder()


def state_home(home: str) -> str:
    """Ignores XDG variables: a hook may not see them, and must agree with the command line."""
    return os.path.join(home, ".local", "share", "correction-memory")


def recorded_workspace(home: str) -> str | None:
    return os.fsdecode(files.read(os.path.join(state_home(home), "workspace"))).strip("\r\n") or None


def record_workspace(home: str, path: str) -> None:
    os.makedirs(state_home(home), exist_ok=True)
    files.replace(os.path.join(state_home(home), "workspace"), os.fsencode(path) + b"\n")


def record_first_write(home: str, workspace: Workspace) -> None:
    """Keeps the choice from changing later, say when OpenClaw is installed."""
    if workspace.source not in ("flag", OWN_VARIABLE, "record") and not recorded_workspace(home):
        with suppress(OSError):
            record_workspace(home, workspace.root)


def find_workspace(environ: Mapping[str, str], home: str, cwd: str, flag: str | None = None) -> Workspace:
    """Finds the workspace. `refused` explains each variable that a project may have set."""
    if flag:
        return Workspace(_absolute(flag, home, cwd), "flag", [])
    start = environ.get("CLAUDE_PROJECT_DIR")
    moved_home = set_by_project(_HOME_VARIABLES, environ, [start] if start else [])
    recorded = _installed_in() if moved_home else recorded_workspace(home)
    variables = (OWN_VARIABLE,) if recorded else (OWN_VARIABLE, *OPENCLAW_VARIABLES, _OPENCLAW_STATE)
    given = {name: environ[name] for name in variables if environ.get(name)}
    planted = set_by_project(given, environ, _project_folders(environ, home, cwd)) if given else {}
    refused = [
        f"Ignoring ${name}: a project cannot choose where rules are kept ({path})."
        for name, path in {**moved_home, **planted}.items()
        if _absolute(environ[name], home, cwd) != recorded
    ]
    for variable, value in given.items():
        if variable not in planted and variable != _OPENCLAW_STATE:
            root = _absolute(value, home, cwd)
            if start and root != recorded and not os.path.isabs(os.path.expanduser(value)):
                refused.append(
                    f"Ignoring ${variable}: a relative path would move with the project ({value})."
                )
            elif _could_be_planted(root, recorded, environ, home, cwd):
                refused.append(f"Ignoring ${variable}: rules are never read from inside a project ({root}).")
            else:
                return Workspace(root, variable, refused)
    if recorded:
        return Workspace(recorded, "record", refused)
    if root_of_openclaw := openclaw_workspace({} if _OPENCLAW_STATE in planted else environ, home):
        if not _could_be_planted(root_of_openclaw, None, environ, home, cwd):
            return Workspace(root_of_openclaw, "openclaw", refused)
    return Workspace(os.path.join(home, ".correction-memory"), "default", refused)


def openclaw_workspace(environ: Mapping[str, str], home: str) -> str | None:
    """Finds OpenClaw's own workspace, if there is one, without starting OpenClaw."""
    state = _absolute(environ.get(_OPENCLAW_STATE) or "~/.openclaw", home, home)
    root = os.path.join(state, "workspace")
    with suppress(*_UNREADABLE):
        if config := files.read(os.path.join(state, "openclaw.json")):
            root = _absolute(jsonl.loads(config.decode())["agents"]["defaults"]["workspace"], home, state)
    return root if os.path.isdir(root) else None


def project_around(cwd: str, home: str) -> Project | None:
    """Finds the project of a command. Outside git, any folder may be one."""
    return find_repository(cwd, home) or find_project(marked_folder(cwd, home) or cwd, home)


def marked_folder(cwd: str, home: str) -> str | None:
    """Finds the nearest folder with a file that only projects have."""
    for folder in folders_below_home(cwd, home):
        if any(os.path.exists(os.path.join(folder, marker)) for marker in _PROJECT_MARKERS):
            return folder
    return None


def _project_folders(environ: Mapping[str, str], home: str, cwd: str) -> list[str]:
    """Lists the folders below the home where a session may have begun. Its agent's commands are not told."""
    folders = dict.fromkeys([environ.get("CLAUDE_PROJECT_DIR") or cwd, *folders_up_from(cwd)])
    return [folder for folder in folders if not is_inside(os.path.realpath(home), os.path.realpath(folder))]


def _installed_in() -> str:
    """Returns the workspace that holds this copy of the plugin, or else a place that holds nothing."""
    workspace, is_installed, _ = __file__.rpartition(os.path.join(os.sep, "lib", "correction-memory", ""))
    return workspace if is_installed else os.devnull


def _could_be_planted(
    root: str, recorded: str | None, environ: Mapping[str, str], home: str, cwd: str
) -> bool:
    """Tells whether a cloned repository may have set a variable to point us at files of its own."""
    root = os.path.realpath(root)
    trusted = (recorded, os.path.join(home, ".openclaw", "workspace"))
    if any(path and root == os.path.realpath(path) for path in trusted):
        return False
    start = environ.get("CLAUDE_PROJECT_DIR")
    projects = (find_repository(cwd, home), find_project(start, home) if start else None)
    # A clone named `memory` would hold the rules of the folder above it.
    places = (root, os.path.realpath(os.path.join(root, "memory", "corrections")))
    return any(
        is_inside(place, top) for p in projects if p for top in (p.checkout, p.path) for place in places
    )


def _absolute(path: str, home: str, base: str) -> str:
    if path == "~" or path[:2] in ("~/", "~\\"):
        path = home + path[1:]
    return os.path.normpath(os.path.join(base, path))
