"""The judge in the real hosts: through the session's own login, or through the command line."""

import json

import pytest

from tests.hosts.rigs.codex import shell
from tests.support.seeding import tracker_line, write_rules

RULE = "Never swallow errors"
LINE = "except Exception: pass"
WRITE = f"echo '{LINE}' > pay.py"
QUESTION = "# Net diff"
ANSWER = json.dumps({"broken": [{"rule": 1, "quote": LINE, "why": "It hides errors.", "repairable": True}]})


def add_rule(machine):
    guards = [{"judge": True, "level": "ask"}]
    write_rules(machine.workspace, "global", tracker_line(RULE, id="rule0", guards=guards))


def assert_sent_back_once(host, questions):
    [question] = [request.text for request in questions if QUESTION in request.text]
    assert f"+{LINE}" in question and "All done." in question
    assert sum("It hides errors" in request.text for request in host.requests()) == 1
    assert "findings: 1" in host.machine.cli("stats").stdout


def test_a_breach_sends_the_agent_back_in_claude_code(claude, machine):
    add_rule(machine)
    steps = [{"tool": "Bash", "input": {"command": WRITE}}, {"text": "All done."}]
    claude.script({"START": steps, "Not finished": [{"text": "I will mend it."}], "side": {QUESTION: ANSWER}})
    claude.say("START", "--allowedTools", "Bash")
    assert_sent_back_once(claude, claude.side_calls())


@pytest.mark.release
def test_a_breach_sends_the_agent_back_in_codex(codex, machine):
    add_rule(machine)
    steps = [shell(WRITE), {"text": "All done."}]
    codex.script({QUESTION: [{"text": ANSWER}], "Not finished": [{"text": "I will."}], "START": steps})
    codex.say("START")
    assert_sent_back_once(codex, codex.requests())
