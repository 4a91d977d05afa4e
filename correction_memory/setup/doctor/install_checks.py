"""Checks of what an install provides: the bundle, its Python, the hosts, and the loop through all three."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ... import workspace
from ...context import Registration
from ...programs import NOT_REGISTERED, REINSTALL, Finding, InstallError, failed, ok, warning
from .. import bundle, command, demo, environment, state
from ..receipt import Receipt
from ..registrations import none_found

_FROM_SOURCE = "install again from where you first did: ./install.sh, the wheel's command, or the marketplace"


def check_installation(home: str) -> Iterator[Finding]:
    root = _installed_bundle(home)
    if missing := [name for name in (bundle.PACKAGE.name, *bundle.HOST_FILES) if not (root / name).exists()]:
        cure = _FROM_SOURCE if root == bundle.PACKAGE.parent else REINSTALL  # It cannot mend itself.
        yield failed("Plugin", f"not installed in full: {root / missing[0]} is missing", cure)
        return
    yield ok("Plugin", str(root))
    yield command.check_path(home)
    python = state.ready_python(home, str(root))
    if python and environment.has_dependencies(python, str(root)):
        yield ok("Python", python)
        yield _round_trip(root, python)
    else:
        reason = state.read(home, state.BUILD_FAILED) or "the hooks have no Python with their packages"
        yield failed("Python", reason, REINSTALL)


def _installed_bundle(home: str) -> Path:
    """The one that hooks run from: the installer's if it has run, and otherwise the host's own copy."""
    recorded = workspace.recorded_workspace(home)
    if recorded and recorded in Receipt.load(home).workspaces:
        return bundle.location(Path(recorded))
    return Path(state.read(home, state.PLUGIN_ROOT) or bundle.source())


def _round_trip(root: Path, python: str) -> Finding:
    try:
        demo.play(root, python)
    except (InstallError, OSError, ValueError, LookupError) as error:  # The last two: a damaged hooks.json.
        return failed("Round trip", str(error), _FROM_SOURCE)
    return ok("Round trip", "a correction was captured, approved and delivered, on a throwaway workspace")


def check_host(host: Registration, home: str) -> list[Finding]:
    try:
        findings = host.check()
    except InstallError as error:
        return [failed(host.title, str(error), f"make sure that `{host.name}` itself runs, then try again")]
    receipt = Receipt.load(home)
    left_out = receipt.workspaces and host.name not in receipt.hosts  # By --host, or it came later.
    if left_out and findings[0].detail == NOT_REGISTERED:
        return [findings[0]._replace(status="warning")]
    return findings


def check_absent_hosts(present: list[Registration], home: str) -> Iterator[Finding]:
    for name in sorted(Receipt.load(home).hosts - {host.name for host in present}):
        yield warning(
            "Hosts", f"`{name}` was registered, but is not on PATH now", "put it on PATH to check it"
        )
    if not present:
        yield warning("Hosts", none_found(home), f"install one, then {REINSTALL}")
