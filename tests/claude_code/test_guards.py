import json

import pytest

from tests.support.seeding import make_repository, tracker_line, write_rules


def guarded(cli, *guard, agent="global", scope="--everywhere"):
    rule = cli.log("Use pnpm, not npm", agent, scope)
    cli("guard", "add", rule, *guard)
    return rule


@pytest.mark.parametrize(("level", "decision"), [("warn", None), ("ask", "ask"), ("block", "deny")])
def test_each_level_gives_the_model_the_rules_own_words(hooks, cli, level, decision):
    guarded(cli, "--command", "npm", "--level", level)
    reply = hooks.bash("cd web && sudo npm ci")
    assert reply.output.get("permissionDecision") == decision
    to_model = reply.output["permissionDecisionReason"] if decision == "deny" else reply.context
    assert '"Use pnpm, not npm"' in to_model
    assert hooks.bash("grep npm README.md && pnpm i") == {}


def test_a_guard_follows_its_rules_project_and_why_shows_the_hit(hooks, cli, tmp_path):
    rule = guarded(cli, "--command", "npm", "--level", "block", scope="--project")
    assert hooks.other("other", make_repository(tmp_path / "web")).bash("npm i") == {}
    assert hooks.bash("npm i", "PreToolUse.Bash-in-subagent").output["permissionDecision"] == "deny"
    assert "blocked Explore" in cli("why", rule).out and cli.json("why", rule)["guard_hits"] == 1


def test_a_guard_follows_the_type_detected_from_a_subagents_task(hooks, cli, tmp_path):
    guarded(cli, "--command", "npm", agent="CoderAgent")
    hooks.spawn("Debug it", tool_use_id="coding")
    hooks.spawn("Look around", tool_use_id="looking")
    for agent in "ab":
        hooks.fire("SubagentStart", agent_id=agent)
    assert (
        hooks.bash("npm i") == {} and hooks.bash("npm i", "PreToolUse.Bash-in-subagent", agent_id="b") == {}
    )
    assert hooks.bash("npm i", "PreToolUse.Bash-in-subagent", agent_id="a")
    # The host's own note of which call made the subagent overrules the order of arrival.
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-b.meta.json").write_text(json.dumps({"toolUseId": "coding"}))
    assert hooks.bash(
        "npm i", "PreToolUse.Bash-in-subagent", agent_id="b", transcript_path=f"{tmp_path}/s.jsonl"
    )


def test_paths_and_added_text_from_a_subfolder(hooks, cli, project):
    guarded(cli, "--path", "dist/**")
    guarded(cli, "--text", "console.log", "--path", "src/**/*.ts")

    def edit(path, old, new):
        given = {"file_path": str(project / path), "old_string": old, "new_string": new}
        return bool(hooks.fire("PreToolUse.Edit", tool_input=given, cwd=str(project / "src")))

    assert hooks.fire(
        "PreToolUse.Write", tool_input={"file_path": str(project / "dist/a.js"), "content": "x"}
    )
    assert edit("src/a.ts", "", "console.log(1)")
    assert not edit("src/a.ts", "console.log(1)", "console.log(2)") and not edit("a.ts", "", "console.log(1)")


def test_a_broken_guard_lets_the_call_through_and_is_reported_once(hooks, workspace):
    write_rules(workspace, "global", tracker_line("No npm", guards=[{"level": "stop", "command": "npm"}, 7]))
    reply = hooks.bash("npm i")
    assert not reply.output and "is off: a guard's `level`" in reply.message
    assert hooks.bash("npm i") == {}


def test_a_guarded_rule_does_not_lapse_and_a_forgotten_one_stops_guarding(hooks, cli):
    rule = guarded(cli, "--command", "npm")
    assert cli.record(rule)["expires_at"] is None
    cli("forget", rule)
    cli("approve", rule)
    assert hooks.bash("npm i") == {}


def test_a_projects_guard_holds_inside_a_repository_nested_in_it(hooks, cli, project):
    guarded(cli, "--command", "npm", scope="--project")
    assert hooks.bash("npm i", cwd=str(make_repository(project / "libs/lib")))


def test_a_path_guard_holds_in_a_worktree_written_from_outside_it(hooks, cli, project):
    guarded(cli, "--path", "dist/**", scope="--project")
    worktree, git_folder = project / ".claude/worktrees/w", project / ".git/worktrees/w"
    for folder in (worktree, git_folder):
        folder.mkdir(parents=True)
    (git_folder / "commondir").write_text("../..")
    (worktree / ".git").write_text(f"gitdir: {git_folder}")
    assert hooks.fire("PreToolUse.Write", tool_input={"file_path": str(worktree / "dist/a"), "content": ""})
