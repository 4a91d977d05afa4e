"""Pins the commands through which the real OpenClaw gives its history."""

import json

from tests.hosts.rigs.openclaw import GROUP, STRANGER, OpenClaw, call


def test_history_is_read_through_the_gateway(openclaw, machine):
    def cli(*arguments):
        """In a workspace that no hook has written to."""
        return machine.cli("--workspace", machine.root / "unheard", *arguments)

    openclaw.say("No, use meson instead of scons.")
    openclaw.say("Never use semicolons, always use commas.", sender=STRANGER, chat=GROUP)
    openclaw.say(call("exec", command="basename marker"))

    scanned = json.loads(cli("scan", "--json").stdout)

    [found] = [record for record in scanned if "meson" in record["correction"]]
    assert (found["status"], found["session_channel"], found["count"]) == ("pending", "telegram", 1)
    assert "semicolons" not in json.dumps(scanned)
    assert "Nothing new" in cli("scan").stderr
    cli("approve", found["id"])
    assert "basename marker" in cli("guard", "add", found["id"], "--command", "basename").stderr


def test_a_stopped_gateway_is_named(installed):
    OpenClaw(installed)
    python = (installed.state / "python").read_text().strip()
    script = (
        "import shutil; from correction_memory.hosts.openclaw.transcripts import OpenClawHistory;"
        "OpenClawHistory(shutil.which('openclaw'), '.').page('agent:main:main', 0)"
    )

    failed = installed.run(python, "-c", script, cwd=installed.bundle, check=False)

    assert "Gateway does not answer" in failed.stderr
