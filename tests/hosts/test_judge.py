"""The judge in the real Claude Code, through the session's own login."""

import json

from tests.support.seeding import tracker_line, write_rules

RULE = "Never swallow errors"
LINE = "except Exception: pass"


def test_a_breach_sends_the_agent_back_once(claude, machine):
    guards = [{"judge": True, "level": "ask"}]
    write_rules(machine.workspace, "global", tracker_line(RULE, id="rule0", guards=guards))
    broken = {"rule": 1, "quote": LINE, "why": "It hides every error.", "repairable": True}
    write = {"tool": "Bash", "input": {"command": f"echo '{LINE}' > pay.py"}}
    claude.script(
        {
            "START": [write, {"text": "All done."}],
            "Not finished": [{"text": "I will mend it."}],
            "side": {"# Net diff": json.dumps({"broken": [broken]})},
        }
    )

    claude.say("START", "--allowedTools", "Bash")

    [question] = [call.text for call in claude.side_calls() if "# Net diff" in call.text]
    assert f"+{LINE}" in question and "All done." in question
    assert sum("It hides every error" in request.text for request in claude.requests()) == 1
    assert "findings: 1" in machine.cli("stats").stdout
