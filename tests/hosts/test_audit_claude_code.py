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
