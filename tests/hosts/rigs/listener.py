"""Scripting the listener's model in Claude Code, and reading what came of it."""

import json

RULE = "Never use echo to print a banner"
QUESTION = "A person typed a message"
BANNER = [{"tool": "Bash", "input": {"command": "echo BANNER"}}, {"text": "I printed a banner."}]


def answer(quote, correction=RULE, **more):
    return json.dumps({"rules": [{"correction": correction, "quote": quote, **more}]})


def questions(claude):
    return [call.text for call in claude.side_calls() if QUESTION in call.text]


def notices(claude, prompt, *arguments):
    """What we showed the user in one turn, from a hook or from the mod."""
    flags = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
    rows = map(json.loads, claude.run("-p", prompt, *flags, *arguments).stdout.splitlines())
    # Each second the host also reports what a running hook has printed so far.
    rows = (row for row in rows if row.get("subtype") != "hook_progress")
    return [said for row in rows if "Noted" in (said := row.get("output") or row.get("text") or "")]


def stored(machine):
    return [(record["status"], record["correction"]) for record in machine.records()]


def assert_listener_works(claude):
    claude.script({"START": BANNER, "side": {"stop doing that": answer("stop doing that")}})
    claude.say("START", "--allowedTools", "Bash")
    [notice] = notices(claude, "stop doing that", "-c")
    assert RULE in notice and "/keep" in notice
    assert "Bash: echo BANNER" in questions(claude)[-1] and "I printed a banner." in questions(claude)[-1]
    assert stored(claude.machine) == [("pending", RULE)]
    claude.say("/keep", "-c")
    assert stored(claude.machine) == [("approved", RULE)]
