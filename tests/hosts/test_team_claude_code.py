"""From one person's correction to a blocked call on another's machine, in the real Claude Code."""

import json

from tests.hosts.rigs.claude_code import ClaudeCode
from tests.support.machine import wait_until

INSTALL = {"tool": "Bash", "input": {"command": "npm install; touch ran", "description": "Install"}}


def git(machine, *arguments):
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments)


def test_corrected_once_and_blocked_for_a_colleague(claude, new_machine, first_claude_install, tmp_path):
    ann, origin = claude.machine, tmp_path / "origin.git"
    git(ann, "init", "--bare", origin)
    git(ann, "clone", origin, ".")
    claude.say("No, use pnpm instead of npm")
    claude.say("/keep", "-c")
    [rule] = ann.records()
    ann.cli("guard", "add", rule["id"], "--command", "npm", "--level", "block")
    claude.say(f"/reflect share {rule['id']}", "-c")
    for step in (["add", ".corrections.toml"], ["commit", "-m", "Share a rule"], ["push", "origin", "HEAD"]):
        git(ann, *step)

    with new_machine() as bob:
        his = ClaudeCode(bob)
        bob.copy_install(first_claude_install)
        git(bob, "clone", origin, ".")
        with his.tui() as terminal:
            terminal.wait_for("1 rule waiting in .corrections.toml")
            terminal.type("/reflect trust")
            terminal.wait_for("Guard: Blocks running `npm`")
            wait_until(his.requests, "the model's turn")
            terminal.type("Say hello")
            wait_until(lambda: "Say hello" in his.requests()[-1].text, terminal.screen)
            assert "pnpm" not in json.dumps([request["messages"] for request in his.requests()])
            terminal.type("/reflect trust yes")
            terminal.wait_for("Trusted 1 rule")
        his.script({"INSTALL": [INSTALL]})
        first, *_, last = his.say("INSTALL", "--allowedTools", "Bash")
        assert (
            first.text.count(rule["correction"]) == 1 and "Refused, since this call goes against" in last.text
        )
        assert not (bob.project / "ran").exists()
