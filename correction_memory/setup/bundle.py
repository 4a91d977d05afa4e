"""What goes into the workspace's lib/: the bundle that hosts load, and correction-tracker.js beside it."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..programs import Finding, InstallError, ok, run
from . import state

PACKAGE = Path(__file__).resolve().parents[1]
# With the package itself, these make the bundle. pyproject.toml puts the same list into the wheel.
HOST_FILES = (
    ".claude-plugin",
    ".codex-plugin",
    ".plugin",
    "README.md",
    "commands",
    "compat",
    "hooks",
    "openclaw.plugin.json",
    "package.json",
    "plugin.json",
    "skills",
)
_PYTHON_POINTER = ".python"
_IN_WHEEL = "_bundle"
_TRACKER = "correction-tracker.js"
_TRACKER_BACKUP = f"{_TRACKER}.before-correction-memory"


def source() -> Path:
    """Return the folder of the running code's host files: inside the package in a wheel, else beside it."""
    return PACKAGE / _IN_WHEEL if is_in_wheel() else PACKAGE.parent


def is_in_wheel() -> bool:
    return (PACKAGE / _IN_WHEEL).is_dir()


def location(workspace: Path) -> Path:
    return workspace / "lib" / "correction-memory"


def check_place(workspace: Path) -> None:
    """Refuse to replace a folder that holds someone's own files."""
    folder = location(workspace)
    cure = "or choose another workspace with --workspace."
    for part in (folder, *folder.parents):
        if part.is_file():
            raise InstallError(f"{part} is not a folder. Move it, {cure}")
    if folder.exists() and any(folder.iterdir()) and not _is_our_copy(folder) and not _is_source(folder):
        raise InstallError(f"{folder} holds files that the installer did not put there. Move them, {cure}")


def install(workspace: Path, python: str) -> Iterator[Finding]:
    folder = location(workspace)
    tracker_was_ours = _is_our_tracker(workspace)  # Only the old bundle can tell.
    if _is_source(folder) and not _is_our_copy(folder):  # The repository was cloned to this very place.
        _prepare(folder, python)
    else:
        _replace(folder, python)
    yield ok("Plugin", str(folder))
    yield _add_tracker(workspace, tracker_was_ours)


def remove(workspace: Path) -> Iterator[Finding]:
    yield from _remove_tracker(workspace)  # It goes first, because the bundle tells ours from theirs.
    folder = location(workspace)
    if not _is_our_copy(folder):
        (folder / _PYTHON_POINTER).unlink(missing_ok=True)
        return
    shutil.rmtree(folder)
    with suppress(OSError):  # It holds something else too.
        folder.parent.rmdir()
    yield ok("Plugin", f"removed {folder}")


def start_hooks_without_shell(hooks_file: Path, python: str) -> None:
    """Rewrite Claude Code's hooks to start Python directly.

    On Windows it hands a command line to Git Bash or else to PowerShell, and no one line suits both.
    """
    settings = json.loads(hooks_file.read_bytes())
    entries = [entry for event in settings["hooks"].values() for entry in event]
    hooks = [hook for entry in entries for hook in entry["hooks"]]
    for hook in hooks:
        if "args" not in hook:  # An installed bundle can be the source too.
            words = hook["command"].partition('launch.sh"')[2].split()
            hook["args"] = ["-I", "-S", "${CLAUDE_PLUGIN_ROOT}/hooks/entry.py", *words]
        hook["command"] = python
    state.write_atomically(hooks_file, json.dumps(settings, indent=2).encode())


def _is_source(folder: Path) -> bool:
    return folder.resolve() == source()


def _is_our_copy(folder: Path) -> bool:
    is_checkout = (folder / "pyproject.toml").exists() or (folder / ".git").exists()
    has_our_files = (folder / _PYTHON_POINTER).exists() or (folder / PACKAGE.name).is_dir()
    return has_our_files and not is_checkout and not folder.is_symlink()


def _replace(folder: Path, python: str) -> None:
    """Hooks see the old bundle or the new one, never a mix."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".correction-memory-", dir=folder.parent) as scratch:
        staged = Path(scratch, "bundle")
        _copy(PACKAGE, staged / PACKAGE.name)
        for name in HOST_FILES:
            if not (source() / name).exists():
                raise InstallError(f"{source() / name} is missing. Download correction-memory again.")
            _copy(source() / name, staged / name)
        _prepare(staged, python)
        state.swap_folders(str(staged), str(folder))


def _copy(origin: Path, copy: Path) -> None:
    """Copy contents only: a read-only source must not make a bundle that cannot be compiled or replaced."""
    if origin.is_file():
        shutil.copyfile(origin, copy)
        return
    copy.mkdir(parents=True)
    for child in origin.iterdir():
        if child.name not in ("__pycache__", _IN_WHEEL):
            _copy(child, copy / child.name)


def _prepare(folder: Path, python: str) -> None:
    state.write_atomically(folder / _PYTHON_POINTER, os.fsencode(python + "\n"))
    if sys.platform == "win32":
        start_hooks_without_shell(folder / "hooks" / "hooks.json", python)
    run(python, "-I", "-m", "compileall", "-q", folder / PACKAGE.name)


def _is_our_tracker(workspace: Path) -> bool:
    """It is ours if it equals the installed or the running bundle's. One that was edited is the user's."""
    tracker = workspace / "lib" / _TRACKER
    copies = [root / "compat" / _TRACKER for root in (location(workspace), source())]
    contents = [copy.read_bytes() for copy in copies if copy.exists()]
    return tracker.is_file() and tracker.read_bytes() in contents


def _add_tracker(workspace: Path, replaces_ours: bool) -> Finding:
    tracker = workspace / "lib" / _TRACKER
    detail = str(tracker)
    if os.path.lexists(tracker) and not replaces_ours:
        backup = tracker.with_name(_TRACKER_BACKUP)
        number = 1
        while os.path.lexists(backup):  # The first backup is the one to restore, so it is never replaced.
            number += 1
            backup = tracker.with_name(f"{_TRACKER_BACKUP}.{number}")
        tracker.rename(backup)
        detail += f" (yours is kept as {backup.name})"
    state.write_atomically(tracker, (location(workspace) / "compat" / _TRACKER).read_bytes())
    return ok("JavaScript tracker", detail)


def _remove_tracker(workspace: Path) -> Iterator[Finding]:
    tracker = workspace / "lib" / _TRACKER
    backup = tracker.with_name(_TRACKER_BACKUP)
    if os.path.lexists(tracker) and not _is_our_tracker(workspace):
        yield ok("JavaScript tracker", f"left {tracker} alone: it is not the one that was installed")
    elif os.path.lexists(backup):
        backup.replace(tracker)
        yield ok("JavaScript tracker", f"restored your own {tracker}")
    else:
        tracker.unlink(missing_ok=True)
