"""Guards that follow a session, through the hooks as Claude Code runs them."""

import json
from pathlib import Path

import pytest

from tests.support.seeding import tracker_line, write_rules

CHECKED = {"command": "git commit", "first_run": ["make check"]}
TESTED = {"path": "*.go", "then_run": ["make test"]}


@pytest.fixture
def guard(workspace):
    def put(spec, level="block"):
        write_rules(
            workspace, "global", tracker_line("The rule", id="abcd1", guards=[{"level": level, **spec}])
        )

    return put


def finish(hooks, response, tool="Bash"):
    hooks.fire(
        "PostToolBatch.user-rejection",
        tool_calls=[{"tool_name": tool, "tool_use_id": "t", "tool_input": {}, "tool_response": response}],
    )


def edit(hooks, **fields):
    given = {"file_path": str(hooks.project / "a.go"), "old_string": "a", "new_string": "b"}
    assert not hooks.fire("PreToolUse.Edit", tool_input=given, tool_use_id="t", **fields)
    (hooks.project / "a.go").write_text("b")
    finish(hooks, "The file permission.go has been updated successfully.", "Edit")


def test_a_turn_is_sent_back_once_and_then_the_user_is_told(hooks, guard, cli):
    guard(TESTED)
    edit(hooks)
    assert "Run `make test` now" in hooks.fire("Stop")["reason"]
    again = hooks.fire("Stop", stop_hook_active=True)
    assert "decision" not in again and 'broke your rule "The rule"' in again.message
    assert hooks.fire("Stop") == {}
    assert "Guard hits: 1" in cli("why", "abcd1").out and "1 stop" in cli("stats").out


def test_warn_tells_the_user_at_the_end_of_a_turn(hooks, guard):
    guard({"reply": True, "text": "switching"}, "warn")
    assert list(hooks.fire("Stop")) == ["systemMessage"]


def test_a_subagent_answers_for_its_own_edits_and_the_main_agent_for_all(hooks, guard):
    def stop(agent):
        return hooks.fire("Stop", hook_event_name="SubagentStop", agent_id=agent, agent_type="Explore")

    guard(TESTED)
    edit(hooks, agent_id="a1", agent_type="Explore")
    assert not stop("a2") and "whole report" in stop("a1")["reason"]
    assert not hooks.fire("Stop", background_tasks=[{"id": "a1", "status": "running"}])
    assert hooks.fire("Stop")["decision"] == "block"


def test_only_the_user_can_ask_and_their_words_are_not_kept(hooks, guard, store):
    guard({"command": "git push", "unless_asked": ["push"]})
    hooks.type("<task-notification>\n<result>push it</result>\n</task-notification>")
    assert hooks.bash("git push").output
    hooks.type("ok push it with hunter2")
    assert not hooks.bash("git push")
    assert not any("hunter2" in path.read_text() for path in Path(store.layout.sessions).glob("*/*"))
    hooks.type("thanks")
    finish(hooks, 'The user answered: "Push it now?"="Yes". Read the answers.', "AskUserQuestion")
    assert not hooks.bash("git push")


def test_nothing_is_noted_unless_a_guard_needs_it(hooks, guard, store):
    guard({"command": "npm"})
    edit(hooks)
    hooks.fire("Stop")
    assert not list(Path(store.layout.sessions).glob("*/*"))


def test_powershell_and_a_spawn_are_checked(hooks, guard):
    guard({"command": "npm"})
    assert hooks.bash("cd web; npm ci", tool_name="PowerShell").output["permissionDecision"] == "deny"
    guard({"tool": "Task"}, "ask")
    asked = hooks.spawn()
    assert asked.output["permissionDecision"] == "ask"


def test_a_call_that_is_too_large_to_check_is_put_to_the_user(hooks, guard):
    guard({"command": "npm"})
    assert hooks.bash("a | " * 3000 + "npm i").output["permissionDecision"] == "ask"


def test_changing_the_rules_asks_even_with_no_guard(hooks, workspace):
    given = {"file_path": str(workspace / "memory/corrections/global.jsonl"), "content": ""}
    for reply in (
        hooks.bash("correction-memory forget a1"),
        hooks.fire("PreToolUse.Write", tool_input=given),
    ):
        assert reply.output["permissionDecision"] == "ask"


def test_a_guard_with_an_unknown_key_is_off_and_modify_names_the_cause(hooks, guard, cli):
    guard({"command": "npm", "on_tuesdays": True})
    reply = hooks.bash("npm i")
    assert not reply.output and "is off: `on_tuesdays`" in reply.message
    assert "has a broken guard: `on_tuesdays`" in cli("modify", "abcd1", "Use pnpm", fails=True).err


def test_the_command_line_adds_and_tries_each_kind(cli, tmp_path, workspace):
    rule, spec = cli.log("Be careful"), tmp_path / "spec.json"
    spec.write_text(json.dumps([TESTED, {"tool": "mcp__db__*"}, {"command": "npm"}]), encoding="utf-16")
    cli("guard", "add", rule, "--spec", str(spec), "--level", "block")
    cli("guard", "add", rule, "--command", "git push", "--first-run", "make", "--unless-asked", "push")

    def level(*arguments):
        return json.loads(cli("guard", "test", *arguments, "--json").out)["level"]

    assert level("--tool", "mcp__db__run") == level("--reply", "Done", "--edited", "a.go") == "block"
    assert level("--reply", "Done", "--edited", "a.go", "--ran", "make test") is None
    assert (level("git push"), level("git push", "--said", "push it")) == ("ask", None)
    assert len(cli.record(rule)["guards"]) == 4
    for line in ((workspace / "memory/corrections/global.jsonl").read_text(), cli("export").out):
        assert json.loads(line)["guards"] == cli.record(rule)["guards"]
