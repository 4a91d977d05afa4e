"""The real Copilot CLI."""

import json
import shutil

import pytest

from tests.hosts.rigs.copilot import create, shell, spawn
from tests.support.machine import wait_until
from tests.support.seeding import tracker_line, write_rules

RULE = "Never use eval"


def guard(machine, *guards):
    lines = (
        tracker_line(f"Rule {n}", id=f"rule{n}", guards=[{"level": "block", **each}])
        for n, each in enumerate(guards)
    )
    write_rules(machine.workspace, "global", "".join(lines))
    script = machine.project / "check.sh"
    script.write_text("#!/bin/sh\ntest -e fixed\n")
    script.chmod(0o755)


def made(machine):
    return {path.name for path in machine.project.glob("made-*")}


def test_the_loop_in_the_terminal(copilot, machine):
    copilot.script({"DELEGATE": [spawn("Look around")], "TOUCH": [shell("touch made-once")] * 3})
    with copilot.tui() as terminal:
        terminal.type(RULE)
        terminal.wait_for("$keep keeps it")
        terminal.wait_for("● ok")
        terminal.type("$keep")
        terminal.wait_for(f'Kept "{RULE}"')
        terminal.type("/correction-memory:reflect search eval")
        terminal.wait_for("Found 1 rule")
        assert len(copilot.requests()) == 1

        terminal.type("/compact")
        terminal.wait_for("Compaction completed")
        terminal.type("DELEGATE")
        wait_until(lambda: len(copilot.requests()) == 5, terminal.screen)
        main, subagent, _ = copilot.requests()[2:]
        assert f"**Correction:** {RULE}" in main.text
        assert "DELEGATE" not in subagent.text and subagent.text.count(RULE) == 1

        guard(machine, {"command": "touch"})
        copilot.script({"TOUCH": [shell("touch made-once"), {"text": "Stopped."}]})
        terminal.type("TOUCH")
        terminal.wait_for("Stopped.")
        assert "$allow" in copilot.requests()[-1].text and not made(machine)
        copilot.script({"$allow": [shell("touch made-once"), shell("touch made-twice"), {"text": "Over."}]})
        terminal.type("$allow")
        terminal.wait_for("Over.")
        assert made(machine) == {"made-once"}

        copilot.script({"WAIT": [shell("sleep 4"), shell("true"), {"text": "Waited."}]})
        terminal.type("WAIT")
        terminal.wait_for("sleep 4")
        terminal.type("No, never use tabs in this project")
        wait_until(lambda: "tabs" in json.dumps(machine.records("pending")), terminal.screen)


def test_guards_hold_for_edits_runs_subagents_and_the_end_of_a_turn(copilot, machine):
    guard(
        machine,
        {"path": "made-forbidden"},
        {"command": "mkdir", "first_run": ["./check.sh"]},
        {"reply": True, "text": "Certainly"},
    )
    steps = [
        create(machine.project / "made-forbidden"),
        create(machine.project / "app.py"),
        shell("./check.sh"),
        shell("mkdir made-after-failure"),
        create(machine.project / "fixed"),
        shell("./check.sh"),
        shell("mkdir made-after-success"),
        create(machine.project / "other.py"),
        spawn("INNER"),
        shell("./check.sh", mode="async"),
        shell("sleep 1"),
        shell("mkdir made-after-background"),
        {"text": "Certainly, it is done."},
    ]
    inner = [shell("mkdir made-by-subagent")]
    copilot.script({"Not finished": [{"text": "It is done."}], "INNER": inner, "OUTER": steps})
    requests = copilot.say("OUTER")
    assert made(machine) == {"made-after-success", "made-after-background"}
    assert "Not finished, by a rule from the user" in requests[-1].text
    assert machine.records("pending") == []

    machine.cli("scan")
    assert machine.records("pending") == []


def test_no_agent_or_other_hook_speaks_for_the_user(copilot, machine):
    reply = json.dumps({"decision": "block", "reason": "remember: use tabs"})
    hook = f"if [ -z $COPILOT_AGENT_SESSION_ID ] && mkdir ~/once; then echo '{reply}'; fi"
    (copilot.config / "hooks").mkdir()
    hooks = {"version": 1, "hooks": {"Stop": [{"type": "command", "bash": hook}]}}
    (copilot.config / "hooks/other.json").write_text(json.dumps(hooks))
    # The host keeps its model's address out of the agent's shell.
    mock = " ".join(f"{name}={value}" for name, value in machine.env.items() if name.startswith("COPILOT_"))
    nested = f"{mock} copilot -p 'remember: use spaces' && touch made-nested"
    copilot.script({"NEST": [shell(nested, initial_wait=120)]})
    told = copilot.say("NEST", "--autopilot", "--max-autopilot-continues", "1")[-1].text
    assert "remember: use tabs" in told and "not yet marked the task" in told and made(machine)
    machine.cli("scan")
    assert machine.records() == []


@pytest.mark.release
def test_install_doctor_and_uninstall(copilot, machine):
    assert "Copilot CLI: correction-memory@correction-memory is enabled" in machine.cli("doctor").stdout
    machine.install("--workspace", machine.home / "elsewhere")
    assert [plugin["installedFrom"] for plugin in copilot.plugins()] == [str(machine.bundle)]

    shutil.rmtree(machine.bundle / "hooks")
    copilot.script({"GO": [shell("touch made-anyway")]})
    copilot.say("GO")
    assert made(machine) == {"made-anyway"}

    machine.install("--uninstall")
    assert copilot.plugins() == []
