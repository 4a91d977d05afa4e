"""What reaches the model in the real hosts, where they drop or cut something."""

import json

import pytest

from tests.support.downloads import host_program
from tests.support.seeding import tracker_line, write_rules

CLAUDE_MD_ONLY = json.dumps(
    {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md"}}}}
)


def test_a_correction_is_typed_kept_and_reaches_the_next_session_and_its_subagent(claude):
    assert not (claude.machine.workspace / "correction-memory.toml").exists()
    with claude.tui() as terminal:
        terminal.type("No, use zig-cc instead of gcc")
        terminal.wait_for("not kept yet")
        terminal.type("/keep")
        terminal.wait_for('Kept "')
    task = {"description": "A task", "prompt": "Survey the repository", "subagent_type": "Explore"}
    claude.script({"SPAWN": [{"tool": "Agent", "input": {**task, "run_in_background": False}}]})
    main, *later = claude.say("SPAWN")
    subagent = next(each for each in later if task["prompt"] in json.dumps(each["messages"][0]))
    assert [request.text.count("zig-cc instead of gcc") for request in (main, subagent)] == [1, 1]


@pytest.mark.release
def test_a_rule_in_agents_md_arrives_once_whether_or_not_the_host_loads_that_file(claude):
    machine = claude.machine
    (machine.project / "AGENTS.md").write_text("# Our notes\n")
    machine.cli("apply", json.loads(machine.cli("propose", "Use uv", "--json").stdout)["id"])

    def arrivals(*arguments):
        text = claude.say("Hello", *arguments)[0].text
        return text.count("# Our notes"), text.count("Use uv")

    assert arrivals() == (1, 1)
    assert arrivals("--settings", CLAUDE_MD_ONLY) == (0, 1)
    path = claude.config / "settings.json"
    settings = path.read_text()
    path.write_text(json.dumps({**json.loads(settings), **json.loads(CLAUDE_MD_ONLY)}))
    assert arrivals() == (0, 1)
    path.write_text(settings)
    machine.add_program("claude", host_program("claude-code-old", "claude"))
    assert arrivals() == (0, 1)


@pytest.mark.release
def test_a_hundred_chinese_rules_reach_codex(codex):
    rules = [f"第{number:03}条规则：" + "保持每个部件整洁" * 7 for number in range(100)]
    write_rules(codex.machine.workspace, "global", "".join(map(tracker_line, rules)))
    text = codex.say("hello")[0].text
    assert [text.count(rule) for rule in rules] == [1] * 100
