"""`install`, `doctor` and `mcp`: setting the plugin up, for the hosts and for other clients."""

import sys
from typing import Annotated, Optional

import typer

from ..context import Context
from ..errors import CorrectionMemoryError
from ..hosts import HOSTS
from ..programs import all_passed
from ..setup.doctor import examine
from ..setup.installer import HOST_CHOICES, WRITE_RULES_HELP, Request, carry_out
from ..store.records import checked_choice
from ..text.display import counted
from ..workspace import home_folder
from .common import AsJson, open_context, print_json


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


def doctor(call: typer.Context, as_json: AsJson = False) -> None:
    """Check the whole path from a prompt to a subagent, and name the cure for each failure."""
    context = Context.here(HOSTS, call.obj)
    findings = []
    for finding in examine(context):
        findings.append(finding)
        if not as_json:
            print(finding, flush=True)  # As they come: OpenClaw takes a while to answer.
    statuses = [finding.status for finding in findings]
    if as_json:
        print_json({"ok": all_passed(findings), "checks": [finding._asdict() for finding in findings]})
    else:
        failures = statuses.count("failed")
        warnings = statuses.count("warning")
        print(f"\n{counted(failures, 'failure')}, {counted(warnings, 'warning')}.")
    raise typer.Exit(0 if all_passed(findings) else 1)


def mcp(call: typer.Context) -> None:
    """Serve this memory to Cursor and other MCP clients, over stdio."""
    try:
        from ..mcp import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        python = " with Python 3.11 or later," if sys.version_info < (3, 11) else ""
        raise CorrectionMemoryError(
            f"The MCP SDK (mcp 2) is not installed;{python} run `correction-memory install --with-mcp` "
            "or `install.sh --with-mcp`, or install the extra `correction-memory[mcp]`."
        ) from None
    open_context(call)
    build_server(call.obj).run("stdio")
