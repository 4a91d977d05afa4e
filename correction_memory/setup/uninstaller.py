"""Removing what was added. Needs no dependencies and no network, and never touches the corrections."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import workspace
from ..context import Registration
from ..programs import Finding, InstallError, Say, all_passed, failed, ok, warning
from ..store.layout import Layout
from ..text import files
from . import bundle, command, environment, state, tracker
from .build_lock import BuildLock
from .receipt import Receipt
from .registrations import chosen_hosts
from .request import Request


def uninstall(request: Request, say: Say) -> bool:
    """Returns whether every step worked. The files stay for as long as a host still runs them."""
    home = request.home
    receipt = Receipt.load(home)
    findings = []
    for host in chosen_hosts(home, request.host):
        findings.append(_unregister(host, receipt))
        say(str(findings[-1]))
    still_registered = [host for host in chosen_hosts(home) if host.name in receipt.hosts]
    if still_registered or not all_passed(findings):
        receipt.save(home)
        say("The plugin's files were kept, because a host is still registered with them.")
        return all_passed(findings)
    for finding in _remove_files(request, receipt):
        say(str(finding))
    say("Uninstalled." + (" Restart any agent session that is still open." if findings else ""))
    return True


def _unregister(host: Registration, receipt: Receipt) -> Finding:
    if host.name in receipt.hosts and not host.is_present():
        return failed(host.title, "it is registered, and was not found", f"put `{host.name}` on PATH")
    try:
        was_registered = host.is_present() and host.unregister()
    except InstallError as error:
        return failed(host.title, str(error), "put that right, then uninstall again")
    receipt.hosts.discard(host.name)
    return ok(host.title, "unregistered" if was_registered else "was not registered")


def _remove_files(request: Request, receipt: Receipt) -> Iterator[Finding]:
    home = request.home
    in_use = workspace.find_workspace(request.environ, home, request.cwd, request.workspace).root
    for name in sorted(receipt.hosts):
        for host in chosen_hosts(home, name):
            cure = f"if you still use it, put `{name}` on PATH and uninstall again"
            yield warning(host.title, "it was not found, so its registration remains", cure)
    for root in sorted({in_use, *receipt.workspaces}):
        yield from _clear_workspace(Path(root))
    if command.remove(home):
        yield ok("Command", f"removed {command.location(home)}")
    _remove_state(home)
    if os.path.isdir(rules := Layout(in_use).rules):
        yield ok("Corrections", f"kept in {rules}")


def _clear_workspace(root: Path) -> Iterator[Finding]:
    if finding := tracker.remove(root):  # First, because the bundle is what tells ours from theirs.
        yield finding
    if bundle.remove(root):
        yield ok("Plugin", f"removed {bundle.location(root)}")
        _remove_if_empty(root / "lib")


def _remove_state(home: str) -> None:
    """The record of the workspace stays if corrections do, so that a later install finds them."""
    with BuildLock(home, environment.LONGEST_BUILD_SECONDS):
        for folder in (state.ENVIRONMENT, state.NEW_ENVIRONMENT):
            # On Windows the running interpreter cannot be deleted.
            shutil.rmtree(state.path(home, folder), ignore_errors=True)
    state.remove(home, *state.FILES)
    recorded = workspace.recorded_workspace(home)
    if recorded and not os.path.isdir(Layout(recorded).rules):
        state.remove(home, state.WORKSPACE)
    _remove_spare_fault_log(Layout(workspace.state_home(home)))
    _remove_if_empty(Path(workspace.state_home(home)))


def _remove_spare_fault_log(spare: Layout) -> None:
    """Faults go here when the workspace cannot be written. Only those go: it could be a workspace too."""
    folder = Path(spare.state)
    Path(spare.faults).unlink(missing_ok=True)
    if files.listing(spare.state) == [".gitignore"]:
        shutil.rmtree(folder)
        _remove_if_empty(folder.parent)
        _remove_if_empty(folder.parent.parent)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
