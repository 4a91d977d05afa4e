"""A Python that has the dependencies: the one that a wheel was installed into, or a private environment."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..programs import InstallError, ProgramFailed, run, succeeds
from . import bundle, state
from .swapping import swap_into_place

LONGEST_BUILD_SECONDS = 900
_MCP_REQUIREMENTS = "requirements-mcp.txt"
_IMPORTED_AS = {"markdown_it_py": "markdown_it", "PyYAML": "yaml"}


def private_python(home: str) -> str:
    return _python_in(state.path(home, state.ENVIRONMENT))


def has_dependencies(python: str, bundle_root: str, *, with_mcp: bool = False) -> bool:
    """Whether they import in a hook, where neither PYTHONPATH nor `pip install --user` counts."""
    names = {re.split(r"[^\w-]", line)[0].replace("-", "_") for line in state.requirements(bundle_root)}
    names = {_IMPORTED_AS.get(name, name) for name in names}
    return succeeds(python, "-I", "-c", "import " + ", ".join([*sorted(names), *["mcp"] * with_mcp]))


def was_given_wheel(python: str, bundle_root: str, *, with_mcp: bool = False) -> bool:
    """Whether pip, pipx or uv put this version of the package there, and so chose its dependencies too."""
    check = "import sys, importlib.metadata as m; sys.exit(m.version('correction-memory') != sys.argv[1])"
    same_version = succeeds(python, "-I", "-c", check, bundle.version())
    return same_version and has_dependencies(python, bundle_root, with_mcp=with_mcp)


def usable_private_python(home: str, bundle_root: str, *, with_mcp: bool = False) -> str | None:
    python = private_python(home)
    ready = state.ready_python(home, bundle_root) == python
    return python if ready and has_dependencies(python, bundle_root, with_mcp=with_mcp) else None


def build(home: str, bundle_root: str, *, with_mcp: bool = False) -> str:
    """Create or update the private environment, and return its Python. The caller holds the build lock."""
    folder = state.path(home, state.ENVIRONMENT)
    state.remove(home, state.BUILD_LOG)
    if _is_worth_updating(home, bundle_root):
        _fill(home, folder, bundle_root, with_mcp)
        return private_python(home)
    # Built aside, because hooks start using an environment as soon as its Python exists.
    staged = state.path(home, state.NEW_ENVIRONMENT)
    try:
        # Debian's Python can make one without pip even when python3-venv is missing.
        run(_base_python(), "-I", "-m", "venv", "--clear", "--without-pip", staged)
        _fill(home, staged, bundle_root, with_mcp)
        swap_into_place(staged, folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return private_python(home)


def _python_in(folder: str) -> str:
    return os.path.join(
        folder, *(("Scripts", "python.exe") if sys.platform == "win32" else ("bin", "python"))
    )


def _is_worth_updating(home: str, bundle_root: str) -> bool:
    """One that claims to be complete and is not has lost files, which pip would not notice."""
    python = private_python(home)
    if state.ready_python(home, bundle_root) == python:
        return has_dependencies(python, bundle_root)
    return bool(state.read(home, state.SATISFIED)) and succeeds(python, "-I", "-c", "pass")


def _base_python() -> str:
    """The interpreter behind a virtual environment, since that may be a project's and be gone tomorrow."""
    python = Path(sys.executable)
    in_environment = (python.parent.parent / "pyvenv.cfg").exists()
    return str(python.resolve() if in_environment else python)


def _fill(home: str, folder: str, bundle_root: str, with_mcp: bool) -> None:
    python, in_use = _python_in(folder), state.path(home, state.ENVIRONMENT)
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
    """Quickest first. pip follows a failed uv, because uv does not read pip's mirror settings."""
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--python", python]
    pip_options = ["install", "--disable-pip-version-check", "--no-input", "--no-user", "--retries=2"]
    borrowed_pip = [_base_python(), "-I", "-m", "pip", "--python", python]
    if succeeds(*borrowed_pip, "--version"):
        yield [*borrowed_pip, *pip_options]
    elif succeeds(python, "-I", "-m", "ensurepip"):
        yield [python, "-I", "-m", "pip", *pip_options]


def _install_packages(home: str, folder: str, wanted: list[str]) -> None:
    failures = []
    for installer in _installers(_python_in(folder)):
        try:
            # Not from the user's project, whose uv.toml would be obeyed.
            run(*installer, *wanted, cwd=folder, timeout=LONGEST_BUILD_SECONDS)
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
