"""The `correction-memory` command in ~/.local/bin. One that something else put there is never touched."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from ..programs import Finding, ok, warning
from . import state

NAME = "correction-memory"
_MARK = "Written by the correction-memory installer."
_SCRIPT = """\
#!/bin/sh
# {mark}
root={root}
if [ ! -f "$root/hooks/launch.sh" ]; then
    echo "correction-memory: the plugin is no longer in $root. Install it again, or delete $0." >&2
    exit 1
fi
exec sh "$root/hooks/launch.sh" cli "$@"
"""
# cmd reads a batch file again after each line, and uninstalling deletes this one, so success ends it at once.
_BATCH_FILE = r"""@echo off
rem {mark}
setlocal
set NoDefaultCurrentDirectoryInExePath=1
set "python=%~dp0..\share\correction-memory\env\Scripts\python.exe"
if not exist "%python%" set "python=python"
"%python%" -I -S -c "import runpy; runpy.run_path('{entry}')" cli %* && exit /b 0
exit /b %errorlevel%
"""


def location(home: str) -> Path:
    return Path(home, ".local", "bin", NAME)


def add(home: str, bundle: Path, python: str) -> Finding:
    """Make the command run the bundle in the workspace."""
    script = location(home)
    state.remove(home, state.PLUGIN_ROOT)
    if not _is_taken(script):
        _write(script, bundle)
    elif script.resolve().parent != Path(python).parent.resolve():  # It is no link of pipx's to this code.
        cure = "unless it is this same version from pip, pipx or uv, remove it and install again"
        return warning("Command", f"{script} belongs to something else, and was left alone", cure)
    return check_path(home)


def add_for_plugin(home: str, bundle_root: str) -> None:
    """Make the command run a bundle that a host keeps and moves, unless there is another command."""
    if state.read(home, state.RECEIPT):  # The installer has run, and has seen to the command.
        return
    state.write(home, state.PLUGIN_ROOT, bundle_root)
    script = location(home)
    if _is_ours(script) or not (os.path.lexists(script) or shutil.which(NAME)):
        _write(script, Path(bundle_root))


def check_path(home: str) -> Finding:
    script = location(home)
    if found := shutil.which(NAME):
        return ok("Command", found)
    if not script.exists():
        return warning("Command", f"{script} is missing", "run the installer again")
    if sys.platform == "win32":
        cure = f'search the Start menu for "environment variables", and add {script.parent} to your Path'
    else:
        cure = 'add this line to your shell\'s profile: export PATH="$HOME/.local/bin:$PATH"'
    return warning("Command", f"{script} is not on PATH", cure)


def remove(home: str) -> bool:
    ours = [script for script in (location(home), location(home).with_suffix(".cmd")) if _is_ours(script)]
    for script in ours:
        script.unlink()
    return bool(ours)


def _write(script: Path, bundle: Path) -> None:
    if script.is_symlink():  # A pipx or uv environment that has gone left it dangling.
        script.unlink()
    text = _SCRIPT.format(mark=_MARK, root=shlex.quote(bundle.as_posix()))
    state.write_atomically(script, os.fsencode(text), mode=0o755)
    if sys.platform == "win32" and not _is_taken(script.with_suffix(".cmd")):
        text = _BATCH_FILE.format(mark=_MARK, entry=_escaped((bundle / "hooks" / "entry.py").as_posix()))
        state.write_atomically(script.with_suffix(".cmd"), text.replace("\n", "\r\n").encode("ascii"))


def _escaped(path: str) -> str:
    """Spell a path in Python's escapes, since cmd reads a batch file in the code page of its console."""
    return re.sub(r"[^A-Za-z0-9 ./:_-]", lambda found: f"\\U{ord(found[0]):08x}", path)


def _is_ours(script: Path) -> bool:
    return script.is_file() and _MARK.encode() in script.read_bytes()[:200]


def _is_taken(script: Path) -> bool:
    return script.exists() and not _is_ours(script)
