"""The start of every process that the plugin's launcher runs."""

from __future__ import annotations

import gc
import os
import sys

from . import workspace

_DEPENDENCIES = frozenset(
    ("filelock", "pydantic", "rich", "tomli", "tomlkit", "tree_sitter", "tree_sitter_bash", "typer")
) | {"markdown_it", "typing_extensions", "yaml"}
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
    if arguments[:1] == ["hook"]:
        gc.disable()  # The process ends before any garbage matters.
        from .hook import run_hook

        try:
            run_hook(arguments[1], bundle_root)
        finally:
            os._exit(0)  # Whatever happened; and tearing the interpreter down would only take time.
    _run_command(bundle_root, arguments[1:])


def _run_command(bundle_root: str, arguments: list[str]) -> None:
    try:
        import pydantic  # noqa: F401
        import typer  # noqa: F401
    except ImportError:
        sys.exit(_rerun_when_installed(bundle_root, arguments))
    from .commands.main import main as run_command

    run_command(arguments)


def _rerun_when_installed(bundle_root: str, arguments: list[str]) -> int | str:
    from .programs import InstallError
    from .setup.first_use import rerun_when_ready

    if arguments[:1] == ["install"]:  # It needs no packages, and is the cure for having none.
        from .setup.script import main as install

        return install(arguments[1:])
    home = workspace.home_folder()
    try:
        return rerun_when_ready(home, bundle_root, ["cli", *arguments], _WAIT_SECONDS).returncode
    except InstallError as error:
        return str(error)
