import typer

from ..context import Context
from ..hosts import HOSTS
from ..programs import all_passed
from ..setup.doctor import examine
from ..text.display import counted
from .common import AsJson, print_json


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
