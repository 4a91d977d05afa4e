"""The start of every process that the plugin's launcher runs."""

from __future__ import annotations

import gc
import os
import sys

from . import idle
from .errors import CorrectionMemoryError

_DEPENDENCIES = frozenset(
    "filelock markdown_it pydantic regex rich tomli tomlkit tree_sitter tree_sitter_bash typer "
    "typing_extensions yaml".split()
)
_MAX_INPUT_BYTES = 64 * 1024 * 1024
_WAIT_SECONDS = 90  # For the packages to be installed.


class _SitePackagesOnDemand:
    """Hooks start without `site`, which is slow. This runs it when a dependency is first imported."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if name in _DEPENDENCIES and "site" not in sys.modules:
            import site

            site.main()


def main(bundle_root: str, arguments: list[str]) -> None:
    # Looking for pydantic plugins reads the metadata of every installed package.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    sys.meta_path.insert(0, _SitePackagesOnDemand)
    if arguments[:1] != ["hook"]:
        _run_command(bundle_root, arguments[1:])
        return
    gc.disable()  # The process ends before any garbage matters.
    try:
        run_hook(arguments[1], bundle_root)
    finally:
        os._exit(0)  # Some hosts refuse a call whose hook fails, and tearing the interpreter down takes time.


def run_hook(hook: str, bundle_root: str) -> None:
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    # The `model_command` may itself be a host, whose hooks must not hear our question.
    if not data or data.isspace() or "CORRECTION_MEMORY_TASK" in os.environ:
        return
    if not idle.is_idle(os.path.expanduser("~"), hook, data):
        from .hook import answer_hook

        answer_hook(hook, data, bundle_root)


def _run_command(bundle_root: str, arguments: list[str]) -> None:
    try:
        import pydantic  # noqa: F401
        import typer  # noqa: F401
    except ImportError:
        sys.exit(_rerun_when_installed(bundle_root, arguments))
    from .commands.main import main as run_command

    run_command(arguments)


def _rerun_when_installed(bundle_root: str, arguments: list[str]) -> int | str:
    from .setup import environment, installer

    if arguments[:1] == ["install"]:  # It needs no packages, and is the cure for having none.
        return installer.main(arguments[1:])
    home = os.path.expanduser("~")
    try:
        rerun = environment.rerun_when_ready(home, bundle_root, ["cli", *arguments], _WAIT_SECONDS)
    except CorrectionMemoryError as error:
        return str(error)
    return rerun.returncode
