"""`correction-memory doctor`: checks of the whole path from a prompt to a subagent. They change nothing."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock

from .. import workspace
from ..ask import find_route, usage
from ..context import Context, Registration
from ..programs import NOT_REGISTERED, REINSTALL, Finding, InstallError, failed, ok, warning
from ..store import evidence
from ..store.layout import PENDING, REJECTED, Layout
from ..store.store import Store
from ..text import files
from ..text.display import counted
from ..text.times import DAY, HOUR, to_iso
from . import bundle, command, demo, environment, state
from .installer import chosen_hosts, left_behind, no_host_found

_LOCK_WAIT_SECONDS = 2
_PROBLEMS_SHOWN = 10
_FAULTS_SHOWN = 5
_RECENT_DAYS = 7
_CHOSEN_BY = {
    "flag": "--workspace",
    "record": "recorded",
    "openclaw": "OpenClaw's own",
    "default": "the default",
}
_NO_MODEL = (
    "a command here has no model to ask, since no host's command line was found and `model_command` is not "
    "set. To have one, put your host on PATH, or set `model_command`"
)
_FROM_SOURCE = "install again as you first did: from the clone, the wheel or the marketplace"


def examine(context: Context) -> Iterator[Finding]:
    store = context.store
    checks = {
        "Workspace": _check_workspace(context),
        "Permissions": _check_permissions(store.layout),
        "Lock": _check_lock(store.layout),
        "Settings": _check_settings(store),
        "Records": _check_records(store),
        "Plugin": _check_installation(context.home),
        "Git": _check_git(),
        "Hooks": _check_hosts(context),
        "Model": _check_model(context),
        "Faults": _check_faults(context),
    }
    for name, findings in checks.items():
        try:
            yield from findings
        except OSError as error:  # It fails its own check, and the others still run.
            cure = "make sure that you own it, and can read and write it"
            yield failed(name, f"cannot open {error.filename}: {error.strerror}", cure)


def _check_workspace(context: Context) -> Iterator[Finding]:
    root = context.workspace.root
    source = context.workspace.source
    recorded = workspace.recorded_workspace(context.home)
    choose = "run `correction-memory install --workspace DIR` with the folder that you mean"
    if source == "record" and not os.path.isdir(root):
        yield failed("Workspace", f"the recorded workspace {root} is gone", f"restore it, or {choose}")
    elif recorded and os.path.realpath(recorded) != os.path.realpath(root):
        yield warning("Workspace", f"checking {root}, but hooks use {recorded} unless told otherwise", choose)
    else:
        yield ok("Workspace", f"{root} ({_CHOSEN_BY.get(source, '$' + source)})")
    for refusal in context.workspace.refused:
        yield warning("Workspace", refusal, f"unset that variable, or {choose}")
    for other in _likely_workspaces(context.home):
        yield from left_behind(other, root)


def _likely_workspaces(home: str) -> list[str]:
    places = [
        *(os.environ.get(variable) for variable in workspace.OPENCLAW_VARIABLES),
        *state.Receipt.load(home).workspaces,
        workspace.openclaw_workspace(os.environ, home),
        os.path.join(home, ".correction-memory"),
    ]
    return sorted({os.path.realpath(os.path.expanduser(place)) for place in places if place})


def _check_permissions(layout: Layout) -> Iterator[Finding]:
    problems: list[Finding] = []
    for folder in dict.fromkeys(map(_nearest_existing, [layout.rules, layout.state])):
        problems += _try_writing_in(folder)
    for path in map(layout.record_file, [*layout.rule_files(), PENDING, REJECTED]):
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):
            problems.append(
                failed("Permissions", f"{path} is not readable and writable", _how_to_allow(path))
            )
    if os.name == "posix" and os.path.isdir(layout.state) and os.stat(layout.state).st_mode & 0o077:
        detail = f"other users can look into {layout.state}, which holds your own words"
        problems.append(warning("Permissions", detail, f"run `chmod 700 {shlex.quote(layout.state)}`"))
    yield from problems or [ok("Permissions", "the store can be written, and its private part is private")]


def _nearest_existing(path: str) -> str:
    while not os.path.exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _try_writing_in(folder: str) -> Iterator[Finding]:
    """This really writes, because os.access knows nothing of a full disk or of Windows permissions."""
    if not os.path.isdir(folder):
        yield failed("Permissions", f"{folder} is a file, where a folder is needed", "move it out of the way")
        return
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        cure = _how_to_allow(folder) if isinstance(error, PermissionError) else "free some space there"
        yield failed("Permissions", f"cannot write in {folder}: {error.strerror}", cure)


def _how_to_allow(path: str) -> str:
    if sys.platform == "win32":
        return "in its Properties, clear Read-only and allow yourself to modify it"
    return f"make sure that you own it, and run `chmod u+rwX {shlex.quote(path)}`"


def _check_lock(layout: Layout) -> Iterator[Finding]:
    try:
        if os.path.exists(layout.lock):
            filelock.FileLock(layout.lock, mode=files.PRIVATE).acquire(_LOCK_WAIT_SECONDS).lock.release()
    except filelock.Timeout:
        cure = f"end the process that has {layout.lock} open, and do not delete the file"
        yield failed("Lock", f"another process has held it for over {_LOCK_WAIT_SECONDS} seconds", cure)
    else:
        yield ok("Lock", "free")


def _check_settings(store: Store) -> Iterator[Finding]:
    path = store.layout.settings
    for problem in store.settings.problems:
        yield failed("Settings", problem, f"correct or remove that setting in {path}")
    if not store.settings.capture:
        yield warning("Settings", "capture is switched off", f"remove `capture = false` from {path}")
    elif not store.settings.problems:
        yield ok("Settings", path if os.path.exists(path) else f"the defaults; your own go in {path}")


def _check_records(store: Store) -> Iterator[Finding]:
    snapshot = store.read()
    for problem in snapshot.problems[:_PROBLEMS_SHOWN]:
        yield failed("Records", problem, "put that right; until then it is kept, and passed over")
    if unshown := len(snapshot.problems[_PROBLEMS_SHOWN:]):
        yield failed("Records", counted(unshown, "more unreadable line"), "fix those above, and try again")
    if not snapshot.problems:
        yield ok("Records", f"{counted(len(snapshot.records), 'correction')}, no unreadable lines")


def _check_installation(home: str) -> Iterator[Finding]:
    root = _installed_bundle(home)
    if bundle.is_in_wheel() and root == bundle.source():
        yield failed("Plugin", "not set up yet", "run `correction-memory install`")
        return
    if missing := [name for name in (bundle.PACKAGE.name, *bundle.HOST_FILES) if not (root / name).exists()]:
        cure = _FROM_SOURCE if root == bundle.PACKAGE.parent else REINSTALL  # It cannot mend itself.
        yield failed("Plugin", f"not installed in full: {root / missing[0]} is missing", cure)
        return
    yield ok("Plugin", str(root))
    yield command.check_path(home)
    python = state.ready_python(home, str(root))
    if not (python and environment.has_dependencies(python, str(root))):
        reason = state.read(home, state.BUILD_FAILED) or "the hooks have no Python with their packages"
        yield failed("Python", reason, REINSTALL)
        return
    yield ok("Python", python)
    try:
        demo.play(root, python)
    except demo.NoShellError as error:
        yield failed("Round trip", str(error), f"{REINSTALL}, after which the hooks need no shell")
    except (InstallError, OSError, ValueError, LookupError) as error:  # The last two: a damaged hooks.json.
        yield failed("Round trip", str(error), _FROM_SOURCE)
    else:
        yield ok("Round trip", "a correction was captured, approved and delivered, on a throwaway workspace")


def _installed_bundle(home: str) -> Path:
    """Return the one that hooks run from: the installer's if it has run, and else the host's own copy."""
    recorded = workspace.recorded_workspace(home)
    if recorded and recorded in state.Receipt.load(home).workspaces:
        return bundle.location(Path(recorded))
    return Path(state.read(home, state.PLUGIN_ROOT) or bundle.source())


def _check_git() -> Iterator[Finding]:
    if git := shutil.which("git"):
        yield ok("Git", git)
    else:
        detail = "git is not on PATH, so guards cannot ask it what changed, and `sync` cannot run"
        yield warning("Git", detail, "install it from git-scm.com or with your package manager")


def _check_hosts(context: Context) -> Iterator[Finding]:
    hosts = chosen_hosts(context.home)
    receipt = state.Receipt.load(context.home)
    for name in sorted(receipt.hosts - {host.name for host in hosts}):
        yield warning("Hosts", f"`{name}` was registered, but is not on PATH", "put it on PATH to check it")
    if not hosts:
        yield no_host_found()
    registered = []
    for host in hosts:
        findings = _check_registration(host, receipt)
        if findings[0].status == "ok":
            registered.append(host)
        yield from findings

    runs = evidence.last_runs(context.store.layout)
    for hook, moment in runs.items():
        yield ok("Hooks", f"{hook} last ran {_ago(context.store.now() - moment)}")
    for host in registered:
        if not any(hook.startswith(host.name) for hook in runs):
            cure = (
                f"restart {host.title} and send a message; failing that, see if its settings turn hooks off"
            )
            yield warning("Hooks", f"{host.title} has not run any yet", cure)
    if not runs and not registered:
        yield ok("Hooks", "none has run yet")


def _check_registration(host: Registration, receipt: state.Receipt) -> list[Finding]:
    try:
        findings = host.check()
    except InstallError as error:
        return [failed(host.title, str(error), f"make sure that `{host.name}` itself runs, then try again")]
    was_left_out = receipt.workspaces and host.name not in receipt.hosts  # By --host, or it came later.
    if was_left_out and findings[0].detail == NOT_REGISTERED:
        return [findings[0]._replace(status="warning")]
    return findings


def _ago(seconds: float) -> str:
    for length, unit in [(DAY, "day"), (HOUR, "hour"), (60, "minute")]:
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def _check_model(context: Context) -> Iterator[Finding]:
    store = context.store
    if store.settings.problems:
        yield warning("Model", "none is asked while the settings are wrong", f"mend {store.layout.settings}")
    elif store.settings.model_command == []:
        yield ok("Model", "none is ever asked, since `model_command` is empty")
    else:
        yield _check_route(context)
        yield _check_listener(store)


def _check_route(context: Context) -> Finding:
    route = find_route(context, "draft")
    detail = f"a command here asks through {route.title}" if route else _NO_MODEL
    last = usage.last_call(context.store)
    if not last:
        return ok("Model", detail)
    detail += f". The last call went through {last.route}"
    if last.problem:
        cure = "see that it is logged in and may use `listener_model`, or set another `model_command`"
        return warning("Model", f"{detail}, and failed ({last.task}, {last.day}): {last.problem}", cure)
    if failure := usage.last_failure(context.store):
        detail += f". The last failure was on {failure.day}: {failure.problem}"
    return ok("Model", detail)


def _check_listener(store: Store) -> Finding:
    settings = store.settings
    if not (settings.listener and settings.capture):
        return ok("Listener", "off, so the detector decides alone")
    if usage.calls_today(store) >= settings.listener_daily_calls:
        detail = f"paused until tomorrow, after {settings.listener_daily_calls} calls"
        return warning("Listener", detail, "raise `listener_daily_calls`")
    if total := usage.by_task(store).get("listen"):
        detail = f"{total.answered} of {total.calls} calls answered in {usage.DAYS_KEPT} days"
        return ok("Listener", detail) if total.answered else warning("Listener", detail, "see Model above")
    if settings.model_command or settings.is_listener_chosen:
        return ok("Listener", "on, with no call yet")
    places = "in OpenClaw and Claude Code 2.1.287 or later, and elsewhere with `listener = true`"
    return ok("Listener", f"no call yet. It runs {places}")


def _check_faults(context: Context) -> Iterator[Finding]:
    """These are warnings: a fault is in the past, and the other checks show whether its cause remains."""
    since = to_iso(context.store.now() - _RECENT_DAYS * DAY)
    spare = Layout(workspace.state_home(context.home))  # Faults go there if the workspace cannot be written.
    recent = sorted(
        (str(fault.get("ts")), f"{fault.get('hook')}: {fault.get('message')}", layout.faults)
        for layout in (context.store.layout, spare)
        for fault in evidence.faults(layout)
        if str(fault.get("ts")) >= since
    )
    for moment, what, log in recent[-_FAULTS_SHOWN:]:
        cure = f"fix any failure listed here, or {REINSTALL}; the details are in {log}"
        yield warning("Faults", f"{moment} in {what}", cure)
    if not recent:
        yield ok("Faults", f"none in the last {_RECENT_DAYS} days")
