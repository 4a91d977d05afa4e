import sys
from typing import Annotated, Optional

import typer

from ..setup.installer import HOST_CHOICES, Request
from ..setup.script import WRITE_RULES_HELP, carry_out
from ..store.records import checked_choice
from ..workspace import home_folder


def install(
    call: typer.Context,
    workspace: Annotated[
        Optional[str], typer.Option(metavar="DIR", help="Where the corrections and the plugin are kept.")
    ] = None,
    host: Annotated[
        Optional[str],
        typer.Option(metavar="NAME", help=f"One of {', '.join(HOST_CHOICES)}. Default: every one found."),
    ] = None,
    with_mcp: Annotated[bool, typer.Option("--with-mcp", help="Add what `mcp` needs.")] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Remove the plugin, and keep the corrections.")
    ] = False,
    write_rules: Annotated[bool, typer.Option("--write-rules", help=WRITE_RULES_HELP)] = False,
) -> None:
    """Install or upgrade the plugin, and register it with your coding agents."""
    request = Request(
        home=home_folder(),
        workspace=workspace or call.obj,
        host=host and checked_choice("host", host, HOST_CHOICES),
        with_mcp=with_mcp,
        write_rules=write_rules,
        own_python=sys.executable,
    )
    raise typer.Exit(carry_out(request, remove=uninstall))
