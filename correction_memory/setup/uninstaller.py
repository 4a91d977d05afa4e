"""Removing what was added. The corrections stay, and only writing the rules out needs any package."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .. import workspace
from ..context import Registration
from ..programs import Finding, InstallError, ProgramFailed, all_passed, failed, ok, run, warning
from ..store import blocks
from ..store.layout import TEAM_FILE, Layout
from ..store.records import Record
from ..store.scope import holds_everywhere
from ..store.store import Store
from ..text import files
from ..text.display import counted, shorten
from . import bundle, command, environment, state
from .installer import Request, chosen_hosts, provide_python

_RUN_COMMAND = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1));"
    "runpy.run_module('correction_memory', run_name='__main__')"
)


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
    return [record for record in live if not record["merged_into"] and not record["team"]]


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
        python = provide_python(request)
    apply = [python, "-I", "-c", _RUN_COMMAND, str(bundle.PACKAGE.parent), "--workspace", root, "apply"]
    if request.host and request.host != "none":
        apply += ["--host", request.host]
    print(f"Writing {counted(len(rules), 'rule')} into your instruction files...")
    for rule in rules:
        try:
            run(*apply, rule["id"], "--target", _target_of(rule), cwd=request.home)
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
        yield warning(
            "Rules",
            f"your agents no longer get {counted(len(rules), 'live rule')}, and no guard holds",
            "to write your rules into files such as CLAUDE.md, run the installer "
            "(./install.sh, or python install.py) with --uninstall --write-rules",
        )


def _remove_files(home: str, root: str, receipt: state.Receipt) -> Iterator[Finding]:
    for name in sorted(receipt.hosts):
        for host in chosen_hosts(home, name):
            cure = f"if you still use it, put `{name}` on PATH and uninstall again"
            yield warning(host.title, "it was not found, so its registration remains", cure)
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
    if files.listing(spare.state) == [".gitignore"]:
        shutil.rmtree(spare.state)
    for folder in (spare.rules, os.path.dirname(spare.rules), spare.root):
        with suppress(OSError):
            os.rmdir(folder)
