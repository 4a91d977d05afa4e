"""Installing, upgrading and removing the plugin.

Whatever needs the network comes first, so a failure there changes nothing. Removing leaves the corrections.
"""

from __future__ import annotations

import argparse
import io
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .. import workspace
from ..ask import disclosure
from ..context import Registration
from ..errors import CorrectionMemoryError
from ..hosts import HOSTS
from ..programs import Finding, InstallError, ProgramFailed, all_passed, failed, ok, run, warning
from ..store import blocks, cache, jsonl
from ..store.layout import PENDING, TEAM_FILE, Layout
from ..store.records import Record
from ..store.scope import holds_everywhere
from ..store.store import Store
from ..text import files
from ..text.display import counted, shorten
from . import bundle, command, demo, environment, state

HOST_CHOICES = (*HOSTS, "none")
WRITE_RULES_HELP = "With --uninstall: first write your live rules into your instruction files."
_SCRIPTS = "the installer (./install.sh, or python install.py)"
_RUN_COMMAND = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1));"
    "runpy.run_module('correction_memory', run_name='__main__')"
)


class Request(NamedTuple):
    """What the user asked of `install.py` or `correction-memory install`."""

    home: str
    workspace: str | None = None
    host: str | None = None
    with_mcp: bool = False
    write_rules: bool = False
    own_python: str | None = None  # The running interpreter, if a wheel may have put the packages there.


def main(arguments: list[str] | None = None) -> int:
    """The command line of install.py. It uses argparse, because typer is not installed yet."""
    parser = argparse.ArgumentParser(description="Install, upgrade or remove correction-memory.")
    parser.add_argument("--workspace", metavar="DIR", help="Where the corrections and the plugin are kept.")
    parser.add_argument("--host", choices=HOST_CHOICES, help="Only this host. Default: every one found.")
    parser.add_argument("--with-mcp", action="store_true", help="Add what `correction-memory mcp` needs.")
    parser.add_argument("--uninstall", action="store_true", help="Remove the plugin. The corrections stay.")
    parser.add_argument("--write-rules", action="store_true", help=WRITE_RULES_HELP)
    flags = parser.parse_args(arguments)
    request = Request(workspace.home_folder(), flags.workspace, flags.host, flags.with_mcp, flags.write_rules)
    return carry_out(request, remove=flags.uninstall)


def carry_out(request: Request, *, remove: bool) -> int:
    """Do what was asked, reporting on stdout, and return the exit status."""
    if request.write_rules and not remove:
        print("correction-memory: --write-rules goes with --uninstall.", file=sys.stderr)
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    try:
        succeeded = uninstall(request) if remove else install(request)
        return 0 if succeeded else 1
    except CorrectionMemoryError as error:
        problem = str(error)
    except BrokenPipeError:
        problem = "its output was closed, so it stopped part-way. Running it again is safe."
    except OSError as error:
        cure = "Check its permissions and the free space, or choose another place with --workspace."
        problem = f"cannot write {error.filename or 'a file'}: {error.strerror}. {cure}"
    except KeyboardInterrupt:
        print("Interrupted. Running the same command again is safe.", file=sys.stderr)
        return 130
    print(f"correction-memory: {problem}", file=sys.stderr)
    return 1


def install(request: Request) -> bool:
    """Return whether every step worked. Raise InstallError or OSError if the files could not be placed."""
    hosts = chosen_hosts(request.home, request.host)
    for host in hosts:
        if not host.is_present():
            raise InstallError(f"{host.title} was not found. Put `{host.name}` on PATH, or leave out --host.")
    print(f"Installing correction-memory {cache.RELEASE}")
    root = _choose_workspace(request, hosts)
    bundle.check_place(root)
    findings = []
    for finding in _steps(request, root, hosts):
        findings.append(finding)
        print(finding)
    print(demo.play(bundle.location(root), state.read(request.home, state.PYTHON)))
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


def no_host_found() -> Finding:
    *titles, last = (host.title for host in HOSTS.values())
    cure = "install one of them, then run `correction-memory install`"
    return warning("Hosts", f"none of {', '.join(titles)} and {last} was found", cure)


def _provide_python(request: Request) -> str:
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
        python = _provide_python(request)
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
        print(f"Registering with {host.title}...")
        try:
            findings = host.register(bundle.location(root))
        except InstallError as error:  # One host's failure does not keep the plugin from the others.
            cure = f"put that right, then install again with --host {host.name}"
            yield failed(host.title, str(error), cure)
        else:
            receipt.hosts.add(host.name)
            receipt.save(home)
            yield from findings
    if not hosts and not request.host:
        yield no_host_found()
    for name in sorted(receipt.hosts.intersection(HOSTS) - {host.name for host in hosts}):
        cure = f"run `correction-memory install --host {name}`"
        yield warning(HOSTS[name].title, "an earlier install registered it, and it was not updated", cure)


def uninstall(request: Request) -> bool:
    """Return whether every step worked. The files stay for as long as a host still runs them."""
    home = request.home
    receipt = state.Receipt.load(home)
    hosts = chosen_hosts(home, request.host)
    root = workspace.find_workspace(os.environ, home, workspace.current_folder(), request.workspace).root
    store = Store(root, time.time)
    is_last = all(host.name == request.host for host in _registered_hosts(home, receipt)) or not request.host
    rules = _unwritten_rules(store)
    if rules and (request.write_rules or (is_last and _offer_to_write(rules))):
        for finding in _write_rules(request, root, rules):
            print(finding)

    findings = []
    for host in hosts:
        findings.append(_unregister(host, receipt))
        print(findings[-1])
    if _registered_hosts(home, receipt) or not all_passed(findings):
        receipt.save(home)
        print("The plugin's files were kept, because a host is still registered with them.")
        return all_passed(findings)

    remains = list(_what_stays(store, request))  # This may import code that is about to be removed.
    for finding in (*_remove_files(home, root, receipt), *remains):
        print(finding)
    print("Uninstalled. Restart any agent session that is still open." if hosts else "Uninstalled.")
    return True


def _registered_hosts(home: str, receipt: state.Receipt) -> list[Registration]:
    return [host for host in chosen_hosts(home) if host.name in receipt.hosts]


def _unregister(host: Registration, receipt: state.Receipt) -> Finding:
    if host.name in receipt.hosts and not host.is_present():
        return failed(host.title, "it is registered, and was not found", f"put `{host.name}` on PATH")
    try:
        was_registered = host.is_present() and host.unregister()
    except InstallError as error:
        return failed(host.title, str(error), "put that right, then uninstall again")
    receipt.hosts.discard(host.name)
    return ok(host.title, "unregistered" if was_registered else "was not registered")


def _unwritten_rules(store: Store) -> list[Record]:
    """Return the live rules that only this plugin delivers. A team's rules are in its own file."""
    live = [record for record in store.read().records.values() if store.status(record) == "approved"]
    is_in_file = blocks.LineCheck(blocks.read_text).is_intact
    return [record for record in live if not (record["merged_into"] or record["team"] or is_in_file(record))]


def _offer_to_write(rules: Sequence[Record]) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    print(f"Without the plugin, your agents will no longer get {counted(len(rules), 'live rule')}.")
    try:
        answer = input("Write your rules into instruction files, such as CLAUDE.md, first? [y/N] ")
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")


def _write_rules(request: Request, root: str, rules: Sequence[Record]) -> Iterator[Finding]:
    """Apply each rule apart, so that one with no file to go to does not hold up the others."""
    with state.build_lock(request.home, environment.LONGEST_BUILD_SECONDS):
        python = _provide_python(request)
    apply = [python, "-I", "-c", _RUN_COMMAND, str(bundle.PACKAGE.parent), "--workspace", root, "apply"]
    if request.host and request.host != "none":
        apply += ["--host", request.host]
    print(f"Writing {counted(len(rules), 'rule')} into your instruction files...")
    for rule in rules:
        try:
            run(*apply, rule["id"], "--if-absent", "--target", _target_of(rule), cwd=request.home)
        except ProgramFailed as failure:
            detail = f'"{shorten(rule["correction"], 80)}" was not written ({failure.reason})'
            yield warning("Rules", detail, "copy it by hand to the file where you want it")


def _target_of(rule: Record) -> str:
    if rule["target"] == "skill":
        return "skill"
    if rule["agent"] and rule["agent"] != "main":
        return "agent"
    return "preference" if holds_everywhere(rule) else "memory"


def _what_stays(store: Store, request: Request) -> Iterator[Finding]:
    if not os.path.isdir(store.layout.rules):
        return
    yield ok("Corrections", f"kept in {store.layout.rules}")
    if os.path.exists(store.layout.settings):
        yield ok("Settings", f"kept in {store.layout.settings}")
    records = store.read().records.values()
    for path in sorted({path for record in records if (path := record["applied_to"])}):
        text = blocks.read_text(path)
        if count := sum(blocks.marker(record["id"]) in text for record in records):
            yield ok("Your files", f"{path} keeps {counted(count, 'rule')}, which your agents still read")
    folders = {folder for record in records for folder in (record["project"], *record["checkouts"]) if folder}
    for path in sorted(os.path.join(folder, TEAM_FILE) for folder in folders):
        if os.path.isfile(path):
            yield ok("Your files", f"{path} stays, for the colleagues who have the plugin")
    if (rules := _unwritten_rules(store)) and not request.write_rules:
        installer = "`correction-memory install`" if bundle.is_in_wheel() else _SCRIPTS
        yield warning(
            "Rules",
            f"your agents no longer get {counted(len(rules), 'live rule')}, and no guard holds",
            f"to write them into files such as CLAUDE.md, run {installer} with --uninstall --write-rules",
        )


def _remove_files(home: str, root: str, receipt: state.Receipt) -> Iterator[Finding]:
    for name in sorted(receipt.hosts.intersection(HOSTS)):
        cure = f"if you still use it, put `{name}` on PATH and uninstall again"
        yield warning(HOSTS[name].title, "it was not found, so its registration remains", cure)
    for folder in sorted({root, *receipt.workspaces}):
        yield from bundle.remove(Path(folder))
    if command.remove(home):
        yield ok("Command", f"removed {command.location(home)}")
    environment.remove(home)
    state.remove(home, *state.FILES)
    recorded = workspace.recorded_workspace(home)
    # The record of the workspace stays if corrections do, so that a later install finds them.
    if recorded and not os.path.isdir(Layout(recorded).rules):
        state.remove(home, state.WORKSPACE)
    _remove_state_folder(Layout(workspace.state_home(home)))


def _remove_state_folder(spare: Layout) -> None:
    """Faults are logged here when the workspace cannot be written. Only they go: it could be a workspace."""
    files.remove(spare.faults)
    for name in ("idle", "questions"):  # Hooks leave notes in these.
        shutil.rmtree(os.path.join(spare.root, name), ignore_errors=True)
    if files.listing(spare.state) == [".gitignore"]:
        shutil.rmtree(spare.state)
    for folder in (spare.rules, os.path.dirname(spare.rules), spare.root):
        with suppress(OSError):
            os.rmdir(folder)
