"""install.sh's command line. It uses argparse because typer is not installed yet."""

from __future__ import annotations

import argparse
import io
import os
import sys

from ..programs import InstallError
from ..workspace import current_folder, home_folder
from .installer import install
from .registrations import HOST_CHOICES
from .request import Request
from .uninstaller import uninstall


def carry_out(request: Request, *, remove: bool) -> int:
    """Do what was asked, reporting on stdout, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        return 0 if (uninstall if remove else install)(request, print) else 1
    except InstallError as error:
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


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="install.sh", description="Install or upgrade correction-memory. Asks no questions."
    )
    parser.add_argument("--workspace", metavar="DIR", help="where the corrections and the plugin are kept")
    parser.add_argument("--host", choices=HOST_CHOICES, help="only this host (default: every one found)")
    parser.add_argument("--with-mcp", action="store_true", help="add what `correction-memory mcp` needs")
    parser.add_argument("--uninstall", action="store_true", help="remove the plugin, keep the corrections")
    flags = parser.parse_args(arguments)
    request = Request(
        home_folder(), current_folder(), os.environ, flags.workspace, flags.host, flags.with_mcp
    )
    return carry_out(request, remove=flags.uninstall)
