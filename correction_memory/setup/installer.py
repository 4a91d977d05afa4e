"""Installing and upgrading. Whatever needs the network comes first, so a failure there changes nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..capture.listener.privacy import disclosure
from ..context import Registration
from ..programs import Finding, InstallError, Say, all_passed, failed, ok, warning
from ..store import cache
from ..store.layout import Layout
from ..workspace import find_workspace, record_workspace
from . import bundle, command, demo, environment, state, tracker, workspace
from .build_lock import BuildLock
from .receipt import Receipt
from .registrations import chosen_hosts, none_found
from .request import Request

_AUDIT = "To see which rules of your CLAUDE.md get broken, run `correction-memory audit` in a project."


def install(request: Request, say: Say) -> bool:
    """Returns whether every step worked. Raises InstallError or OSError if the files could not be placed."""
    hosts = chosen_hosts(request.home, request.host)
    for host in hosts:
        if not host.is_present():
            raise InstallError(f"{host.title} was not found. Put `{host.name}` on PATH, or leave out --host.")
    say(f"Installing correction-memory {bundle.version()}")
    root = workspace.choose(request, hosts)
    bundle.check_place(root)
    findings = []
    for finding in _steps(request, root, hosts, say):
        findings.append(finding)
        say(str(finding))
    demo.show(demo.play(bundle.location(root), state.read(request.home, state.PYTHON)), say)
    say(disclosure(Layout(str(root)).settings))
    say(_last_words(findings, hosts))
    return all_passed(findings)


def _steps(request: Request, root: Path, hosts: Sequence[Registration], say: Say) -> Iterator[Finding]:
    home = request.home
    with BuildLock(home, environment.LONGEST_BUILD_SECONDS) as won:
        if not won:
            raise InstallError("another install is still running. Try again when it has finished.")
        python = _provide_python(request, say)
        yield ok("Python", python)
        yield from _place_files(home, root, python)
    yield from _record_workspace(home, root)
    yield command.add(home, bundle.location(root), python)
    for host in hosts:
        yield from _register(home, host, root, say)
    yield from _hosts_passed_over(request, hosts)


def _provide_python(request: Request, say: Say) -> str:
    source, with_mcp = str(bundle.PACKAGE.parent), request.with_mcp
    python = request.own_python
    if not (python and environment.was_given_wheel(python, source, with_mcp=with_mcp)):
        python = environment.usable_private_python(request.home, source, with_mcp=with_mcp)
    if not python:
        say("Fetching Python packages into a private environment...")
        python = environment.build(request.home, source, with_mcp=with_mcp)
    state.record_python(request.home, source, python)
    return python


def _place_files(home: str, root: Path, python: str) -> Iterator[Finding]:
    receipt = Receipt.load(home)
    receipt.workspaces.add(str(root))
    receipt.save(home)
    tracker_was_ours = tracker.is_ours(root)  # Only the old bundle can tell.
    yield ok("Plugin", str(bundle.place(root, python)))
    cache.clear(Layout(str(root)))  # The code that built it may differ, even under the same version number.
    yield tracker.add(root, replaces_ours=tracker_was_ours)


def _record_workspace(home: str, root: Path) -> Iterator[Finding]:
    previous = find_workspace({}, home, home).root
    record_workspace(home, str(root))
    yield ok("Workspace", str(root))
    if finding := workspace.left_behind(previous, str(root)):
        yield finding


def _register(home: str, host: Registration, root: Path, say: Say) -> list[Finding]:
    """One host's failure does not keep the plugin from the others."""
    say(f"Registering with {host.title}...")
    try:
        findings = host.register(bundle.location(root))
    except InstallError as error:
        return [failed(host.title, str(error), f"put that right, then install again with --host {host.name}")]
    receipt = Receipt.load(home)
    receipt.hosts.add(host.name)
    receipt.save(home)
    return findings


def _hosts_passed_over(request: Request, hosts: Sequence[Registration]) -> Iterator[Finding]:
    if not hosts and not request.host:
        cure = "install one of them, then run `correction-memory install`"
        yield warning("Hosts", none_found(request.home), cure)
    for name in sorted(Receipt.load(request.home).hosts - {host.name for host in hosts}):
        for host in chosen_hosts(request.home, name):
            cure = f"run `correction-memory install --host {name}`"
            yield warning(host.title, "it is registered from an earlier install, and was not updated", cure)


def _last_words(findings: list[Finding], hosts: Sequence[Registration]) -> str:
    if not all_passed(findings):
        return "Installed, but for what failed above."
    return " ".join(["Installed.", *(host.next_step for host in hosts)]) + f"\n{_AUDIT}"
