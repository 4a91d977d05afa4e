"""The `correction-memory` command in ~/.local/bin. One that something else put there is never touched."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

from ..programs import Finding, ok, warning
from . import state
from .swapping import write_atomically

NAME = "correction-memory"
_MARK = "Written by the correction-memory installer."
_SCRIPT = """\
#!/bin/sh
# {mark}
{set_root}
if [ ! -f "$root/hooks/launch.sh" ]; then
    echo "correction-memory: the plugin is no longer in $root. Install it again, or delete $0." >&2
    exit 1
fi
exec sh "$root/hooks/launch.sh" cli "$@"
"""


def location(home: str) -> Path:
    return Path(home, ".local", "bin", NAME)


def add(home: str, bundle: Path, python: str) -> Finding:
    """Make the command run the bundle in the workspace."""
    script = location(home)
    state.remove(home, state.PLUGIN_ROOT)
    if _is_taken(script):
        if script.resolve().parent == Path(python).parent.resolve():  # pipx's or uv's link to this very code.
            return check_path(home)
        cure = "unless it is this same version from pip, pipx or uv, remove it and install again"
        return warning("Command", f"{script} belongs to something else, and was left alone", cure)
    _write(script, f"root={shlex.quote(bundle.as_posix())}")
    if sys.platform == "win32" and not _is_taken(script.with_suffix(".cmd")):
        batch = f'@rem {_MARK}\r\n@"{python}" -I -S "{bundle / "hooks" / "entry.py"}" cli %*\r\n'
        write_atomically(script.with_suffix(".cmd"), batch.encode("oem", "replace"))
    return check_path(home)


def add_for_plugin(home: str, bundle_root: str) -> None:
    """Make the command run a bundle that a host keeps and moves, unless there is a command already."""
    if state.read(home, state.RECEIPT):  # The installer has run, and has seen to the command.
        return
    state.write(home, state.PLUGIN_ROOT, bundle_root)
    if not (os.path.lexists(location(home)) or shutil.which(NAME)):
        _write(location(home), f"IFS= read -r root <{shlex.quote(state.path(home, state.PLUGIN_ROOT))}")


def check_path(home: str) -> Finding:
    if found := shutil.which(NAME):
        return ok("Command", found)
    if not location(home).exists():
        return warning("Command", f"{location(home)} is missing", "run the installer again")
    cure = 'add this line to your shell\'s profile: export PATH="$HOME/.local/bin:$PATH"'
    return warning("Command", f"{location(home)} is not on PATH", cure)


def remove(home: str) -> bool:
    ours = [script for script in (location(home), location(home).with_suffix(".cmd")) if _is_ours(script)]
    for script in ours:
        script.unlink()
    return bool(ours)


def _write(script: Path, set_root: str) -> None:
    if script.is_symlink():  # Left dangling by a pipx or uv environment that has gone.
        script.unlink()
    write_atomically(script, os.fsencode(_SCRIPT.format(mark=_MARK, set_root=set_root)), mode=0o755)


def _is_ours(script: Path) -> bool:
    return script.is_file() and _MARK.encode() in script.read_bytes()[:200]


def _is_taken(script: Path) -> bool:
    return script.exists() and not _is_ours(script)
