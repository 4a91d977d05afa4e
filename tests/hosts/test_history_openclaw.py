"""Pins the commands through which the real OpenClaw gives its history."""

import json

from tests.hosts.rigs.openclaw import GROUP, STRANGER, OpenClaw, call


def test_history_is_read_through_the_gateway(bare_openclaw):
    openclaw, machine = bare_openclaw, bare_openclaw.machine
    machine.install("--host", "none")
    openclaw.start_gateway()
    openclaw.say("No, use uv instead of pip.")
    openclaw.say("Never use tabs, always use spaces.", sender=STRANGER, chat=GROUP)
    openclaw.say(call("exec", command="touch marker"))

    scanned = machine.cli("scan", "--json")

    [found] = json.loads(scanned.stdout)
    assert (found["status"], found["session_channel"]) == ("pending", "telegram")
    assert "uv" in found["correction"]
    assert "Nothing new" in machine.cli("scan").stderr
    machine.cli("approve", found["id"])
    assert "touch marker" in machine.cli("guard", "add", found["id"], "--command", "touch").stderr


def test_a_stopped_gateway_is_named(new_machine):
    with new_machine() as machine:
        machine.add_uv()
        OpenClaw(machine)
        machine.install("--host", "none")
        python = (machine.state / "python").read_text().strip()
        script = (
            "import shutil; from correction_memory.hosts.openclaw.transcripts import OpenClawHistory;"
            "OpenClawHistory(shutil.which('openclaw'), '.').page('agent:main:main', 0)"
        )

        failed = machine.run(python, "-c", script, cwd=machine.bundle, check=False)

    assert "Gateway does not answer" in failed.stderr
