"""A Python that has the packages: the one that a wheel was installed into, or a private environment.

A marketplace runs no installer, so there the plugin builds the environment when it is first used.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..programs import InstallError, ProgramFailed, run, start_detached, succeeds
from ..store.cache import RELEASE
from ..text import files
from . import command, state

LONGEST_BUILD_SECONDS = 900
_MCP_REQUIREMENTS = "requirements-mcp.txt"
_IMPORTED_AS = {"markdown_it_py": "markdown_it", "PyYAML": "yaml"}
# It stops early if pyvenv.cfg is back, which means that a new install has taken the place.
_REMOVE_WHEN_FREE = """
import os, shutil, sys, time
folder = sys.argv[1]
for _ in range(300):
    if not os.path.exists(folder) or os.path.exists(os.path.join(folder, "pyvenv.cfg")):
        break
    shutil.rmtree(folder, ignore_errors=True)
    time.sleep(0.2)
os.rmdir(os.path.dirname(folder))
"""
_RETRY_SECONDS = 600
# From starting a builder until it holds the lock. After that, a free lock means that it ended or died.
_START_UP_SECONDS = 15
_IS_RERUN = "_CORRECTION_MEMORY_RERUN"
_BUILDER = (
    "import sys; sys.path.insert(0, sys.argv[2]);"
    "from correction_memory.setup import environment; environment.build_in_background(*sys.argv[1:])"
)


def required_modules(bundle_root: str) -> list[str]:
    names = {re.split(r"[^\w-]", line)[0].replace("-", "_") for line in state.requirements(bundle_root)}
    return sorted(_IMPORTED_AS.get(name, name) for name in names)


def has_dependencies(python: str, bundle_root: str, *, with_mcp: bool = False) -> bool:
    """Check that they import as in a hook, where neither PYTHONPATH nor `pip install --user` counts."""
    modules = required_modules(bundle_root)
    if with_mcp:
        modules.append("mcp")
    return succeeds(python, "-I", "-c", "import " + ", ".join(modules))


def find(home: str, bundle_root: str, own_python: str | None, *, with_mcp: bool = False) -> str | None:
    """Return a Python that needs no build: `own_python` if a wheel brought it all, or the private one."""
    # A batch file cannot read a recorded path in every alphabet, so launch.cmd knows only the private one.
    if own_python and sys.platform != "win32" and _has_this_version(own_python):
        if has_dependencies(own_python, bundle_root, with_mcp=with_mcp):
            return own_python
    python = _python_in(state.path(home, state.ENVIRONMENT))
    is_ready = state.ready_python(home, bundle_root) == python
    return python if is_ready and has_dependencies(python, bundle_root, with_mcp=with_mcp) else None


def build(home: str, bundle_root: str, *, with_mcp: bool = False) -> str:
    """Create or update the private environment, and return its Python. The caller holds the build lock."""
    folder = state.path(home, state.ENVIRONMENT)
    state.remove(home, state.BUILD_LOG)
    if _is_worth_updating(home, bundle_root):
        _fill(home, folder, bundle_root, with_mcp)
        return _python_in(folder)
    # It is built aside, because hooks start using an environment as soon as its Python exists.
    staged = state.path(home, state.NEW_ENVIRONMENT)
    try:
        # Debian's Python can make one without pip even when python3-venv is missing.
        run(_base_python(), "-I", "-m", "venv", "--clear", "--without-pip", staged)
        _fill(home, staged, bundle_root, with_mcp)
        state.swap_folders(staged, folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return _python_in(folder)


def remove(home: str) -> None:
    folder = state.path(home, state.ENVIRONMENT)
    with state.build_lock(home, LONGEST_BUILD_SECONDS):
        shutil.rmtree(state.path(home, state.NEW_ENVIRONMENT), ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "win32" and os.path.exists(folder):
        # Windows cannot delete a program that is running, and this process may be that program.
        python = os.path.join(sys.base_prefix, "python.exe")
        start_detached(python, "-I", "-S", "-c", _REMOVE_WHEN_FREE, folder, cwd=home)


def _has_this_version(python: str) -> bool:
    check = "import sys, importlib.metadata as m; sys.exit(m.version('correction-memory') != sys.argv[1])"
    return succeeds(python, "-I", "-c", check, RELEASE)


def _python_in(folder: str) -> str:
    if sys.platform == "win32":
        return os.path.join(folder, "Scripts", "python.exe")
    return os.path.join(folder, "bin", "python")


def _is_worth_updating(home: str, bundle_root: str) -> bool:
    python = _python_in(state.path(home, state.ENVIRONMENT))
    if state.ready_python(home, bundle_root) == python:
        # If it claims to be complete and is not, it has lost files, which pip would not notice.
        return has_dependencies(python, bundle_root)
    return bool(state.read(home, state.SATISFIED)) and succeeds(python, "-I", "-c", "pass")


def _base_python() -> str:
    """Return the interpreter behind a virtual environment, which may be a project's and be gone tomorrow."""
    python = Path(sys.executable)
    in_environment = (python.parent.parent / "pyvenv.cfg").exists()
    return str(python.resolve() if in_environment else python)


def _fill(home: str, folder: str, bundle_root: str, with_mcp: bool) -> None:
    python = _python_in(folder)
    in_use = state.path(home, state.ENVIRONMENT)
    wanted = ["-r", state.requirements_file(bundle_root)]
    if with_mcp:
        if not succeeds(python, "-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
            cure = f"Delete {in_use} and install again with a newer python3 first on PATH."
            raise InstallError(f"the MCP SDK needs Python 3.11 or newer. {cure}")
        wanted += ["-r", state.requirements_file(bundle_root, _MCP_REQUIREMENTS)]
    _install_packages(home, folder, wanted)
    if not has_dependencies(python, bundle_root, with_mcp=with_mcp):
        raise InstallError(f"its Python packages do not import. Delete {in_use} and install again.")


def _installers(python: str) -> Iterator[list[str]]:
    """Yield the quickest first. pip follows a failed uv, because uv does not read pip's mirror settings."""
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--python", python]
    pip_options = ["install", "--disable-pip-version-check", "--no-input", "--no-user", "--retries=2"]
    borrowed_pip = [_base_python(), "-I", "-m", "pip", "--python", python]
    if succeeds(*borrowed_pip, "--version"):
        yield [*borrowed_pip, *pip_options]
    elif succeeds(python, "-I", "-m", "ensurepip"):
        yield [python, "-I", "-X", "utf8", "-m", "pip", *pip_options]


def _install_packages(home: str, folder: str, wanted: list[str]) -> None:
    environ = {**os.environ, "PYTHONUTF8": "1"}  # pip crashes on a path that Windows's code page lacks.
    failures = []
    for installer in _installers(_python_in(folder)):
        try:
            # It must not run in the user's project, whose uv.toml would be obeyed.
            run(*installer, *wanted, cwd=folder, env=environ, timeout=LONGEST_BUILD_SECONDS)
            return
        except ProgramFailed as failure:
            failures.append(failure)
    if not failures:
        raise InstallError(
            "this Python has no pip. Install uv, or pip (on Debian and Ubuntu: apt install python3-venv)."
        )
    state.write(home, state.BUILD_LOG, "\n".join(failure.output or failure.reason for failure in failures))
    raise InstallError(
        f"could not install its Python packages ({failures[-1].reason}). "
        f"Check the network and pip's index settings; the output is in {state.path(home, state.BUILD_LOG)}."
    )


def ensure_environment(home: str, bundle_root: str) -> str | None:
    """Start a build in the background if one is due. Return a message for the user, once, if it failed."""
    try:
        if state.ready_python(home, bundle_root):
            # A host keeps each version in a new folder, and the command must run the one in use.
            if state.read(home, state.PLUGIN_ROOT) not in ("", bundle_root):
                command.add_for_plugin(home, bundle_root)
            return None
        failure = _failure(home)
        is_untold = failure and files.create(state.path(home, state.TOLD_BUILD_FAILED))
        _start_build(home, bundle_root, retry_after=_RETRY_SECONDS)
    except OSError:
        return None  # A read-only home could not record that the user was told. `doctor` reports it.
    return failure if is_untold else None


def doubt_environment(home: str, bundle_root: str) -> None:
    """Check it after a failed import: upgrading Python in place leaves an environment with no packages."""
    python = state.ready_python(home, bundle_root)
    if python and not has_dependencies(python, bundle_root):
        with suppress(OSError):
            state.remove(home, state.SATISFIED)


def rerun_when_ready(
    home: str, bundle_root: str, arguments: list[str], wait_seconds: float, payload: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Start again in the Python that has the packages. Given a hook's `payload`, this collects the reply."""
    if _IS_RERUN in os.environ:
        raise InstallError("Python packages are missing; run `correction-memory install`.")
    doubt_environment(home, bundle_root)
    python = wait_for_environment(home, bundle_root, wait_seconds)
    return subprocess.run(
        [python, "-I", "-S", os.path.join(bundle_root, "hooks", "entry.py"), *arguments],
        env={**os.environ, _IS_RERUN: "1"},
        input=payload,
        stdout=None if payload is None else subprocess.PIPE,
    )


def wait_for_environment(home: str, bundle_root: str, seconds: float) -> str:
    """Return the Python with the packages, or raise an InstallError that says why there is none."""
    if python := state.ready_python(home, bundle_root):
        return python
    try:
        _start_build(home, bundle_root, retry_after=0)  # Someone is waiting, so a failure is retried at once.
    except OSError:
        folder = state.path(home, state.ENVIRONMENT)
        raise InstallError(
            f"correction-memory cannot create {folder} for its Python packages. Make that place writable."
        ) from None
    deadline = time.monotonic() + seconds
    while not (python := state.ready_python(home, bundle_root)):
        if failure := _failure(home):
            raise InstallError(failure)
        if time.monotonic() >= deadline:
            raise InstallError(
                "correction-memory is still installing its Python packages. Try again in a minute."
            )
        time.sleep(0.1)
    return python


def build_in_background(home: str, bundle_root: str) -> None:
    """The detached process runs this."""
    with state.build_lock(home, LONGEST_BUILD_SECONDS) as locked:
        if not locked or state.ready_python(home, bundle_root):
            return
        try:
            python = find(home, bundle_root, sys.executable) or build(home, bundle_root)
            with suppress(OSError):  # The plugin works without the command.
                command.add_for_plugin(home, bundle_root)
            state.record_python(home, bundle_root, python)
        except (InstallError, OSError) as error:
            state.write(home, state.BUILD_FAILED, str(error).rstrip(".") + ".")
            state.remove(home, state.BUILD_STARTED)


def _failure(home: str) -> str:
    reason = state.read(home, state.BUILD_FAILED)
    return reason and f"correction-memory: {reason} It will try again; corrections made meanwhile are kept."


def _is_recent(home: str, name: str, seconds: float) -> bool:
    try:
        return abs(time.time() - os.stat(state.path(home, name)).st_mtime) < seconds  # A clock can go back.
    except FileNotFoundError:
        return False


def _start_build(home: str, bundle_root: str, retry_after: float) -> None:
    with state.build_lock(home) as locked:
        if not locked or _is_recent(home, state.BUILD_STARTED, _START_UP_SECONDS):
            return
        if _is_recent(home, state.BUILD_FAILED, retry_after) or state.ready_python(home, bundle_root):
            return
        state.write(home, state.BUILD_STARTED, "")
        state.remove(home, state.BUILD_FAILED)
    start_detached(sys.executable, "-I", "-S", "-c", _BUILDER, home, os.path.abspath(bundle_root), cwd=home)
