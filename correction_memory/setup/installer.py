"""Installing and upgrading. Whatever needs the network comes first, so a failure there changes nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import workspace
from ..ask import disclosure
from ..context import Registration
from ..hosts import HOSTS
from ..programs import Finding, InstallError, all_passed, failed, ok, warning
from ..store import cache, jsonl
from ..store.layout import PENDING, Layout
from ..text import files
from ..text.display import counted
from . import bundle, command, demo, environment, state

HOST_CHOICES = (*HOSTS, "none")


class Request(NamedTuple):
    """What the user asked of `install.py` or `correction-memory install`."""

    home: str
    workspace: str | None = None
    host: str | None = None
    with_mcp: bool = False
    write_rules: bool = False
    own_python: str | None = None  # The running interpreter, if a wheel may have put the packages there.


def install(request: Request) -> bool:
    """Return whether every step worked. Raise InstallError or OSError if the files could not be placed."""
    hosts = chosen_hosts(request.home, request.host)
    for host in hosts:
        if not host.is_present():
            raise InstallError(f"{host.title} was not found. Put `{host.name}` on PATH, or leave out --host.")
    print(f"Installing correction-memory {bundle.version()}")
    root = _choose_workspace(request, hosts)
    bundle.check_place(root)
    findings = []
    for finding in _steps(request, root, hosts):
        findings.append(finding)
        print(finding)
    demo.show(demo.play(bundle.location(root), state.read(request.home, state.PYTHON)))
    print(disclosure("your host, on your login", Layout(str(root)).settings))
    if not all_passed(findings):
        print("Installed, but for what failed above.")
        return False
    print("Installed.", *(host.next_step for host in hosts))
    print("To see which rules of your CLAUDE.md get broken, run `correction-memory audit` in a project.")
    return True


def chosen_hosts(home: str, choice: str | None = None) -> list[Registration]:
    """Return the host that was named, present or not; with no choice, every host that is present."""
    hosts = [host.registration(home) for host in HOSTS.values()]
    if choice:
        return [host for host in hosts if host.name == choice]
    return [host for host in hosts if host.is_present()]


def no_host_found(home: str) -> Finding:
    *titles, last = (host.registration(home).title for host in HOSTS.values())
    cure = "install one of them, then run `correction-memory install`"
    return warning("Hosts", f"none of {', '.join(titles)} and {last} was found", cure)


def provide_python(request: Request) -> str:
    """Return a Python with the packages, building one if need be. The caller holds the build lock."""
    source = str(bundle.PACKAGE.parent)
    python = environment.find(request.home, source, request.own_python, with_mcp=request.with_mcp)
    if not python:
        print("Fetching Python packages into a private environment...")
        python = environment.build(request.home, source, with_mcp=request.with_mcp)
    state.record_python(request.home, source, python)
    return python


def left_behind(other: str, in_use: str) -> Iterator[Finding]:
    """Warn if `other` holds corrections, which no agent gets while `in_use` is the workspace."""
    count = _count_corrections(Layout(other))
    if count and os.path.realpath(other) != os.path.realpath(in_use):
        yield warning(
            "Second store",
            f"{counted(count, 'correction')} left behind in {other}, where no agent will see them",
            f'run `correction-memory --workspace "{other}" export > old.jsonl`, '
            f"then `correction-memory import old.jsonl`, and delete {Layout(other).rules}",
        )


def _count_corrections(layout: Layout) -> int:
    try:
        paths = [layout.record_file(name) for name in (*layout.rule_files(), PENDING)]
        return sum(len(jsonl.read_objects(path)) for path in paths) + len(files.listing(layout.parked))
    except OSError:
        return 0


def _choose_workspace(request: Request, hosts: Sequence[Registration]) -> Path:
    """Choose as a hook would, except that $OPENCLAW_WORKSPACE beats the record, and OpenClaw is asked."""
    environ = dict(os.environ)
    if named := environ.get(workspace.OWN_VARIABLE) or environ.get("OPENCLAW_WORKSPACE"):
        environ[workspace.OWN_VARIABLE] = named
    found = workspace.find_workspace(environ, request.home, workspace.current_folder(), request.workspace)
    if found.refused and named:
        raise InstallError(
            f"the environment names {named} as the workspace, which is inside a project. "
            "If you mean that, give it as --workspace; otherwise unset the variable."
        )
    if found.source in ("openclaw", "default"):
        for host in hosts:
            if own := host.workspace():
                return Path(own)
    return Path(found.root)


def _steps(request: Request, root: Path, hosts: Sequence[Registration]) -> Iterator[Finding]:
    home = request.home
    with state.build_lock(home, environment.LONGEST_BUILD_SECONDS) as locked:
        if not locked:
            raise InstallError("another install is still running. Try again when it has finished.")
        python = provide_python(request)
        yield ok("Python", python)
        receipt = state.Receipt.load(home)
        receipt.workspaces.add(str(root))
        receipt.save(home)
        yield from bundle.install(root, python)
        cache.clear(Layout(str(root)))  # The code that built it may differ, even at the same version.
    previous = workspace.find_workspace({}, home, home).root
    workspace.record_workspace(home, str(root))
    yield ok("Workspace", str(root))
    yield from left_behind(previous, str(root))
    yield command.add(home, bundle.location(root), python)
    for host in hosts:
        yield from _register(home, host, root)
    if not hosts and not request.host:
        yield no_host_found(home)
    for name in sorted(receipt.hosts - {host.name for host in hosts}):
        for host in chosen_hosts(home, name):
            cure = f"run `correction-memory install --host {name}`"
            yield warning(host.title, "it is registered from an earlier install, and was not updated", cure)


def _register(home: str, host: Registration, root: Path) -> list[Finding]:
    print(f"Registering with {host.title}...")
    try:
        findings = host.register(bundle.location(root))
    except InstallError as error:  # One host's failure does not keep the plugin from the others.
        return [failed(host.title, str(error), f"put that right, then install again with --host {host.name}")]
    receipt = state.Receipt.load(home)
    receipt.hosts.add(host.name)
    receipt.save(home)
    return findings
