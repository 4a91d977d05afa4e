"""Checks of the workspace. They change nothing in it."""

from __future__ import annotations

import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping

import filelock

from ...programs import Finding, failed, ok, warning
from ...store.layout import PENDING, REJECTED, Layout
from ...store.store import Store
from ...text import files
from ...text.display import counted
from ...workspace import OPENCLAW_VARIABLES, Workspace, openclaw_workspace, recorded_workspace
from ..receipt import Receipt
from ..workspace import left_behind

_LOCK_WAIT_SECONDS = 2
_PROBLEMS_SHOWN = 10
_CHOSEN_BY = {
    "flag": "--workspace",
    "record": "recorded",
    "openclaw": "OpenClaw's own",
    "default": "the default",
}


def check_workspace(workspace: Workspace, environ: Mapping[str, str], home: str) -> Iterator[Finding]:
    root, recorded = workspace.root, recorded_workspace(home)
    choose = "run `correction-memory install --workspace DIR` with the folder that you mean"
    if workspace.source == "record" and not os.path.isdir(root):
        yield failed("Workspace", f"the recorded workspace {root} is gone", f"restore it, or {choose}")
    elif recorded and os.path.realpath(recorded) != os.path.realpath(root):
        yield warning("Workspace", f"checking {root}, but hooks use {recorded} unless told otherwise", choose)
    else:
        yield ok("Workspace", f"{root} ({_CHOSEN_BY.get(workspace.source, '$' + workspace.source)})")
    for refusal in workspace.refused:
        yield warning("Workspace", refusal, f"unset that variable, or {choose}")
    yield from filter(None, (left_behind(other, root) for other in _likely_workspaces(environ, home)))


def _likely_workspaces(environ: Mapping[str, str], home: str) -> list[str]:
    places = [
        *(environ.get(variable) for variable in OPENCLAW_VARIABLES),
        *Receipt.load(home).workspaces,
        openclaw_workspace(environ, home),
        os.path.join(home, ".correction-memory"),
    ]
    return sorted({os.path.realpath(os.path.expanduser(place)) for place in places if place})


def check_permissions(layout: Layout) -> Iterator[Finding]:
    problems = [
        *filter(None, map(_why_not_writable, dict.fromkeys(map(_nearest, [layout.rules, layout.state]))))
    ]
    for path in map(layout.record_file, [*layout.rule_files(), PENDING, REJECTED]):
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):
            problems.append(failed("Permissions", f"{path} is not readable and writable", _allow(path)))
    if os.name == "posix" and os.path.isdir(layout.state) and os.stat(layout.state).st_mode & 0o077:
        detail = f"other users can look into {layout.state}, which holds your own words"
        problems.append(warning("Permissions", detail, f"run `chmod 700 {shlex.quote(layout.state)}`"))
    yield from problems or [ok("Permissions", "the store can be written, and its private part is private")]


def _nearest(path: str) -> str:
    """The folder itself, or the one in which it would be created."""
    while not os.path.exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _why_not_writable(folder: str) -> Finding | None:
    """Really writes, because os.access knows nothing of a full disk or of Windows permissions."""
    if not os.path.isdir(folder):
        return failed(
            "Permissions", f"{folder} is a file, where a folder is needed", "move it out of the way"
        )
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        cure = (
            _allow(folder) if isinstance(error, PermissionError) else "free some space, or make it writable"
        )
        return failed("Permissions", f"cannot write in {folder}: {error.strerror}", cure)
    return None


def _allow(path: str) -> str:
    return f"make sure that you own it, and run `chmod u+rwX {shlex.quote(path)}`"


def check_lock(layout: Layout) -> Iterator[Finding]:
    try:
        if os.path.exists(layout.lock):
            filelock.FileLock(layout.lock, mode=files.PRIVATE).acquire(_LOCK_WAIT_SECONDS).lock.release()
    except filelock.Timeout:
        cure = f"end the process that `lsof {shlex.quote(layout.lock)}` names, and do not delete the file"
        yield failed("Lock", f"another process has held it for over {_LOCK_WAIT_SECONDS} seconds", cure)
    else:
        yield ok("Lock", "free")


def check_settings(store: Store) -> Iterator[Finding]:
    path = store.layout.settings
    for problem in store.settings.problems:
        yield failed("Settings", problem, f"correct or remove that setting in {path}")
    if not store.settings.capture:
        yield warning("Settings", "capture is switched off", f"remove `capture = false` from {path}")
    elif not store.settings.problems:
        yield ok("Settings", path if os.path.exists(path) else "the defaults")


def check_records(store: Store) -> Iterator[Finding]:
    snapshot = store.read()
    for problem in snapshot.problems[:_PROBLEMS_SHOWN]:
        yield failed("Records", problem, "put that right; until then it is kept, and passed over")
    if unshown := len(snapshot.problems[_PROBLEMS_SHOWN:]):
        yield failed(
            "Records", counted(unshown, "more unreadable line"), "fix those above, and run this again"
        )
    if not snapshot.problems:
        yield ok("Records", f"{counted(len(snapshot.records), 'correction')}, no unreadable lines")
