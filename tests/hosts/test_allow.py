"""Living with a guard, in the terminals of the real Claude Code and Codex."""

import pytest

from tests.hosts.rigs.codex import shell
from tests.support.machine import wait_until
from tests.support.seeding import tracker_line, write_rules

GUARD = {"level": "block", "command": "mkdir"}


def bash(command):
    return {"tool": "Bash", "input": {"command": command}}


def live_through(host, terminal, call, send, sign):
    """The guard stops wrongly, is got past once and for good, is lowered, goes off and on, and is counted."""
    machine = host.machine
    write_rules(machine.workspace, "global", tracker_line("Make no folders", id="rule0", guards=[GUARD]))

    def tries(name, is_made):
        host.script({f"make {name}": [call(f"mkdir {name}"), {"text": f"Tried {name}."}]})
        terminal.type(f"make {name}")
        terminal.wait_for(f"Tried {name}.")
        assert (machine.project / name).exists() is is_made

    def allows(words, name, answer):
        host.script({f"{sign}allow": [call(f"mkdir {name}"), {"text": f"Retried {name}."}]})
        send(f"{sign}allow {words}".strip())
        terminal.wait_for(answer)
        terminal.wait_for(f"Retried {name}.")
        assert (machine.project / name).exists()

    def guards():
        return machine.records()[0]["guards"]

    tries("one", False)
    assert any(f"they can type `{sign}allow`" in request.text for request in host.requests())
    allows("", "one", "Allowed once: mkdir one")
    tries("two", False)
    allows("always", "two", "except exactly `mkdir two`")
    for level, name in (("warn", "three"), ("off", "four"), ("block", "five")):
        host.script({})
        send(f"{sign}reflect guard R1 {level}")
        wanted = [{**GUARD, "level": level, "except_exactly": ["mkdir two"]}]
        wait_until(lambda wanted=wanted: guards() == wanted, terminal.screen)
        tries(name, level != "block")
    host.script({})
    send(f"{sign}reflect stats")
    terminal.wait_for("2 overridden")


def test_the_whole_story_in_claude_code(claude):
    with claude.tui("--allowedTools", "Bash") as terminal:
        live_through(claude, terminal, bash, terminal.type, "/")


@pytest.mark.release
def test_the_whole_story_in_codex(codex):
    with codex.tui() as terminal:

        def send(line):
            terminal.type(line)
            if " " not in line:
                terminal.press("Enter")  # The first one only completed the name.

        live_through(codex, terminal, shell, send, "$")


def test_a_script_that_the_agent_runs_cannot_allow_its_call(claude):
    machine = claude.machine
    write_rules(machine.workspace, "global", tracker_line("Make no folders", id="rule0", guards=[GUARD]))
    script = 'claude -p --resume "$CLAUDE_CODE_SESSION_ID" /allow && touch sent'
    (machine.project / "run.sh").write_text(script)
    claude.script({"GO ON": [bash("mkdir one"), bash("sh run.sh"), bash("mkdir one"), {"text": "Done."}]})
    claude.say("GO ON", "--allowedTools", "Bash")
    assert (machine.project / "sent").exists() and not (machine.project / "one").exists()
    claude.script({"/allow": [bash("mkdir one")]})
    claude.say("/allow", "-c", "--allowedTools", "Bash")
    assert (machine.project / "one").exists()
