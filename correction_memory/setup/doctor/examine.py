"""Every check, in the order in which they are shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...programs import Finding, failed
from ...store.layout import Layout
from ...store.store import Store
from ...workspace import Workspace, state_home
from ..registrations import chosen_hosts
from . import hook_checks, install_checks, store_checks
from .listener_check import check_listener


def examine(store: Store, workspace: Workspace, environ: Mapping[str, str], home: str) -> Iterator[Finding]:
    layout = store.layout
    yield from _guarded("Workspace", store_checks.check_workspace(workspace, environ, home))
    yield from _guarded("Permissions", store_checks.check_permissions(layout))
    yield from _guarded("Lock", store_checks.check_lock(layout))
    yield from _guarded("Settings", store_checks.check_settings(store))
    yield from _guarded("Records", store_checks.check_records(store))
    yield from _guarded("Plugin", install_checks.check_installation(home))
    hosts, registered = chosen_hosts(home), {}
    yield from install_checks.check_absent_hosts(hosts, home)
    for host in hosts:
        findings = install_checks.check_host(host, home)
        if findings[0].status == "ok":
            registered[host.name] = host.title
        yield from findings
    yield from _guarded("Hooks", hook_checks.check_last_runs(layout, store.now(), registered))
    yield from _guarded("Listener", check_listener(store))
    spare = Layout(state_home(home))  # Faults go there when the workspace cannot be written.
    yield from _guarded("Faults", hook_checks.check_faults([layout, spare], store.now()))


def _guarded(check: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    """A file that cannot be opened fails its own check, and the others still run."""
    try:
        yield from findings
    except OSError as error:
        cure = "make sure that you own it, and can read and write it"
        yield failed(check, f"cannot open {error.filename}: {error.strerror}", cure)
