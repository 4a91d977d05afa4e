"""The audit, in the real Claude Code."""

import json

import pytest


@pytest.mark.release
@pytest.mark.parametrize("names", [(".claude/AGENTS.md", "AGENTS.md"), (".claude/AGENTS.md", "CLAUDE.md")])
def test_it_reads_the_files_that_the_host_loads(claude, names):
    project = claude.machine.project
    (project / ".claude").mkdir(exist_ok=True)
    rules = {name: f"Never run `./tool{number}`" for number, name in enumerate(names)}
    for name, rule in rules.items():
        (project / name).write_text(rule)
    [request] = claude.say("hello")
    audited = json.loads(claude.machine.cli("audit", "--json", "--no-model").stdout)["rules"]
    assert {rule["text"] for rule in audited} == {rule for rule in rules.values() if rule in request.text}


@pytest.mark.release
def test_a_chat_has_its_own_model_draft_and_confirm_and_turns_the_guard_on(claude):
    project = claude.machine.project
    (project / "CLAUDE.md").write_text("Marker files are not for agents to make.\n")
    rule = {"line": 1, "rule": "Make no marker file.", "guards": [{"command": "touch"}]}
    answers = {
        "Drafting guards": json.dumps({"rules": [rule]}),
        "Confirming an audit": json.dumps({"hits": [{"hit": 1, "verdict": "true"}]}),
    }
    steps = {
        word: [{"tool": "Bash", "input": {"command": f"touch {word}"}}, {"text": "Done."}]
        for word in ("FIRST", "SECOND")
    }
    claude.script({**steps, "side": answers})
    claude.say("FIRST", "--allowedTools", "Bash")
    with claude.tui("--allowedTools", "Bash") as terminal:
        terminal.type("/reflect audit")
        terminal.wait_for("A model confirmed 1.")
        terminal.type("/reflect audit on 1 block")
        terminal.wait_for("Guards are on")
    claude.say("SECOND", "--allowedTools", "Bash")
    assert (project / "FIRST").exists()
    assert not (project / "SECOND").exists()
