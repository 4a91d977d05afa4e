"""The plugin bundle: the files that hosts load, and their place in the workspace."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path

from ..programs import InstallError, run
from .swapping import swap_into_place, write_atomically

PACKAGE = Path(__file__).resolve().parents[1]
# With the package itself, these make the bundle. pyproject.toml puts the same list into the wheel.
HOST_FILES = (
    ".claude-plugin",
    ".codex-plugin",
    "README.md",
    "commands",
    "compat",
    "hooks",
    "openclaw.plugin.json",
    "package.json",
    "plugin.json",
    "skills",
)
PYTHON_POINTER = ".python"
_IN_WHEEL = "_bundle"


def source() -> Path:
    """The folder of the running code's host files: inside the package in a wheel, otherwise beside it."""
    return PACKAGE / _IN_WHEEL if (PACKAGE / _IN_WHEEL).is_dir() else PACKAGE.parent


def version() -> str:
    return str(json.loads((source() / "plugin.json").read_bytes())["version"])


def location(workspace: Path) -> Path:
    return workspace / "lib" / "correction-memory"


def check_place(workspace: Path) -> None:
    """Refuse to replace a folder that holds someone's own files."""
    folder = location(workspace)
    for part in (folder, *folder.parents):
        if part.is_file():
            raise InstallError(
                f"{part} is not a folder. Move it, or choose another workspace with --workspace."
            )
    if folder.exists() and any(folder.iterdir()) and not _is_our_copy(folder) and not _is_source(folder):
        raise InstallError(
            f"{folder} holds files that the installer did not put there. "
            "Move them, or choose another workspace with --workspace."
        )


def place(workspace: Path, python: str) -> Path:
    """Put the running code's bundle in the workspace. Hooks see the old one or the new one, never a mix."""
    folder = location(workspace)
    if _is_source(folder) and not _is_our_copy(folder):  # The repository was cloned to this very place.
        _prepare(folder, python)
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".correction-memory-", dir=folder.parent) as scratch:
        staged = Path(scratch, "bundle")
        _copy_to(staged)
        _prepare(staged, python)
        swap_into_place(str(staged), str(folder))
    return folder


def remove(workspace: Path) -> bool:
    folder = location(workspace)
    if not _is_our_copy(folder):
        (folder / PYTHON_POINTER).unlink(missing_ok=True)
        return False
    shutil.rmtree(folder)
    return True


def _is_source(folder: Path) -> bool:
    return folder.resolve() == source()


def _is_our_copy(folder: Path) -> bool:
    is_checkout = (folder / "pyproject.toml").exists() or (folder / ".git").exists()
    has_our_files = (folder / PYTHON_POINTER).exists() or (folder / PACKAGE.name).is_dir()
    return has_our_files and not is_checkout and not folder.is_symlink()


def _copy_to(folder: Path) -> None:
    _copy(PACKAGE, folder / PACKAGE.name)
    for name in HOST_FILES:
        if not (source() / name).exists():
            raise InstallError(f"{source() / name} is missing. Download correction-memory again.")
        _copy(source() / name, folder / name)


def _copy(origin: Path, copy: Path) -> None:
    """Contents only: a read-only source must not make a bundle that cannot be compiled or replaced."""
    if origin.is_file():
        shutil.copyfile(origin, copy)
        return
    copy.mkdir(parents=True)
    for child in origin.iterdir():
        if child.name not in ("__pycache__", _IN_WHEEL):
            _copy(child, copy / child.name)


def _prepare(folder: Path, python: str) -> None:
    write_atomically(folder / PYTHON_POINTER, os.fsencode(python + "\n"))
    run(python, "-I", "-m", "compileall", "-q", folder / PACKAGE.name)
