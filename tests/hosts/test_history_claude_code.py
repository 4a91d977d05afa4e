"""The scan and the replay, on transcripts that the real Claude Code wrote."""

import json

SPAWN = {"description": "Install", "prompt": "SUBTASK", "run_in_background": False}


def test_scan_reads_sessions_from_before_the_install(bare_claude):
    claude, machine = bare_claude, bare_claude.machine
    claude.script(
        {
            "SPAWN": [{"tool": "Agent", "input": SPAWN}],
            "SUBTASK": [{"tool": "Bash", "input": {"command": "pip install requests"}}],
        }
    )
    claude.say("No, use uv instead of pip.")
    claude.say("carry on", "-c", "--fork-session")
    claude.say("No, use uv instead of pip.")
    claude.say("SPAWN")
    machine.install()
    claude.say("Never force-push to main.")

    scanned = machine.cli("scan", "--json")

    [found] = json.loads(scanned.stdout)
    assert (found["status"], found["count"], found["project"]) == ("pending", 2, str(machine.project))
    assert "Skipped" not in scanned.stderr
    assert sorted(record["count"] for record in machine.records()) == [1, 2]
    machine.cli("approve", found["id"])
    replay = machine.cli("guard", "add", found["id"], "--command", "pip").stderr
    assert "stopped 1 of 1 past shell command" in replay
    assert "pip install requests" in replay


def test_reflect_scans(bare_claude):
    claude, machine = bare_claude, bare_claude.machine
    claude.say("No, use uv instead of pip.")
    machine.install()

    first = claude.say("/reflect --scan-history")[0].text

    assert "1 new correction." in first
