"""The listener in the real Claude Code, through its mod."""

import time

from tests.hosts.rigs.listener import (
    BANNER,
    QUESTION,
    RULE,
    answer,
    assert_listener_works,
    notices,
    questions,
    stored,
)
from tests.support.downloads import host_program


def test_stop_doing_that_becomes_one_rule_in_the_models_words(claude):
    assert_listener_works(claude)


def test_the_turn_does_not_wait_and_an_early_keep_does(claude, machine):
    slow = {"text": answer("stop doing that"), "delay": 9}
    claude.script(
        {"START": BANNER, "stop doing": [{"text": "Understood."}], "side": {"stop doing that": slow}}
    )
    with claude.tui("--allowedTools", "Bash") as terminal:
        terminal.wait_for("listener = false")
        terminal.type("START")
        terminal.wait_for("I printed a banner.")
        terminal.type("stop doing that")
        terminal.wait_for("Understood.")
        assert RULE not in terminal.screen()
        time.sleep(1)
        terminal.type("/keep")
        terminal.wait_for(f'Kept "{RULE}"')
    assert stored(machine) == [("approved", RULE)]


def test_a_slow_model_leaves_the_detectors_capture_and_notice(claude, machine):
    claude.script({"side": {QUESTION: {"text": answer("use pnpm"), "delay": 25}}})
    [notice] = notices(claude, "no, use pnpm not npm")
    [(status, correction)] = stored(machine)
    assert status == "pending" and "pnpm" in correction and correction in notice


def test_a_bare_keep_is_worded_by_the_model(claude, machine):
    said, rule = "the staging database is on port 5544", "Reach the staging database on port 5544"
    claude.script({"side": {"asked to keep": answer(said, rule), QUESTION: '{"rules": []}'}})
    claude.say(said)
    claude.say("/keep", "-c")
    assert ("approved", rule) in stored(machine)


def test_a_host_from_before_mods_runs_the_hooks_and_asks_nothing(bare_claude, machine):
    machine.add_program("claude", host_program("claude-code-old", "claude"))
    machine.install()
    [plugin] = bare_claude.plugins()
    assert plugin["enabled"] and not plugin.get("errors")
    assert len(notices(bare_claude, "no, use pnpm not npm")) == 1
    bare_claude.say("/correction-memory:keep", "-c")
    assert [status for status, _ in stored(machine)] == ["approved"]
    assert "pnpm" in bare_claude.say("Add a dependency")[0].text
    assert not questions(bare_claude) and not list(machine.home.rglob("listen*.jsonl"))
