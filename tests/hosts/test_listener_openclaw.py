"""The listener in the real OpenClaw, through the Gateway's own model."""

import json

from tests.hosts.rigs.openclaw import call
from tests.support.machine import read_lines

RULE = "Never use echo to print a banner"


def test_stop_doing_that_becomes_one_rule_in_the_models_words(openclaw, machine):
    answer = {"rules": [{"correction": RULE, "quote": "stop doing that"}]}
    (machine.root / "side.json").write_text(json.dumps({"stop doing that": json.dumps(answer)}))
    openclaw.say(call("exec", command="echo BANNER"))
    before = len(openclaw.replies())
    openclaw.say("stop doing that")
    [reply] = openclaw.replies()[before:]
    assert reply.count("Noted") == 1 and RULE in reply
    assert "exec: echo BANNER" in json.dumps(read_lines(machine.root / "side-calls.jsonl")[-1])
    assert [r["correction"] for r in machine.records() if r["status"] == "pending"] == [RULE]
    assert f'Kept "{RULE}"' in openclaw.command("/keep").replace("&quot;", '"')
