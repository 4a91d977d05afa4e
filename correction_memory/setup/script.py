"""The command line of install.py. It uses argparse, because typer is not installed yet."""

from __future__ import annotations

import argparse
import io
import sys

from ..errors import CorrectionMemoryError
from ..workspace import home_folder
from .installer import HOST_CHOICES, Request, install
from .uninstaller import uninstall

WRITE_RULES_HELP = "With --uninstall: first write your live rules into your instruction files."


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Install, upgrade or remove correction-memory.")
    parser.add_argument("--workspace", metavar="DIR", help="Where the corrections and the plugin are kept.")
    parser.add_argument("--host", choices=HOST_CHOICES, help="Only this host. Default: every one found.")
    parser.add_argument("--with-mcp", action="store_true", help="Add what `correction-memory mcp` needs.")
    parser.add_argument("--uninstall", action="store_true", help="Remove the plugin. The corrections stay.")
    parser.add_argument("--write-rules", action="store_true", help=WRITE_RULES_HELP)
    flags = parser.parse_args(arguments)
    request = Request(home_folder(), flags.workspace, flags.host, flags.with_mcp, flags.write_rules)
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
