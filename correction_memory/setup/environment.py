"""A Python that has the packages: the one that a wheel was installed into, or a private environment."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..programs import InstallError, ProgramFailed, run, succeeds
from . import bundle, state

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
    python = _private_python(home)
    is_ready = state.ready_python(home, bundle_root) == python
    return python if is_ready and has_dependencies(python, bundle_root, with_mcp=with_mcp) else None


def build(home: str, bundle_root: str, *, with_mcp: bool = False) -> str:
    """Create or update the private environment, and return its Python. The caller holds the build lock."""
    folder = state.path(home, state.ENVIRONMENT)
    state.remove(home, state.BUILD_LOG)
    if _is_worth_updating(home, bundle_root):
        _fill(home, folder, bundle_root, with_mcp)
        return _private_python(home)
    # It is built aside, because hooks start using an environment as soon as its Python exists.
    staged = state.path(home, state.NEW_ENVIRONMENT)
    try:
        # Debian's Python can make one without pip even when python3-venv is missing.
        run(_base_python(), "-I", "-m", "venv", "--clear", "--without-pip", staged)
        _fill(home, staged, bundle_root, with_mcp)
        state.swap_folders(staged, folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return _private_python(home)


def remove(home: str) -> None:
    folder = state.path(home, state.ENVIRONMENT)
    with state.build_lock(home, LONGEST_BUILD_SECONDS):
        shutil.rmtree(state.path(home, state.NEW_ENVIRONMENT), ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "win32" and os.path.exists(folder):
        # Windows cannot delete a program that is running, and this process may be that program.
        start_detached(os.path.join(sys.base_prefix, "python.exe"), _REMOVE_WHEN_FREE, folder, cwd=home)


def start_detached(python: str, code: str, *arguments: str, cwd: str) -> None:
    """Start Python code with no pipe of ours and in no group of ours, which a host would wait for or end."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [python, "-I", "-S", "-c", code, *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def _has_this_version(python: str) -> bool:
    check = "import sys, importlib.metadata as m; sys.exit(m.version('correction-memory') != sys.argv[1])"
    return succeeds(python, "-I", "-c", check, bundle.version())


def _private_python(home: str) -> str:
    return _python_in(state.path(home, state.ENVIRONMENT))


def _python_in(folder: str) -> str:
    if sys.platform == "win32":
        return os.path.join(folder, "Scripts", "python.exe")
    return os.path.join(folder, "bin", "python")


def _is_worth_updating(home: str, bundle_root: str) -> bool:
    python = _private_python(home)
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
