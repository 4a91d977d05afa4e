"""Where no guard holds, a call's hook exits before it imports the flow, and misses nothing by that."""

import json
from unittest import mock

import pytest

from correction_memory import hook
from tests.support.seeding import make_repository


@pytest.fixture
def exits_early(hooks):
    def check(command, **fields):
        with mock.patch.object(hook, "answer_hook") as answer:
            hooks.bash(command, **fields)
        return not answer.called

    return check


def decision(reply):
    return reply.output.get("permissionDecision")


def ban_npm(cli, *flags):
    cli("guard", "add", cli.log("Never use npm", "global", *flags), "--command", "npm", "--level", "block")


@pytest.mark.parametrize("command", ["git status && pytest -q", "cd src && ls 2>/dev/null", "rm -rf build"])
def test_a_call_within_the_checkout_exits_early(hooks, cli, project, exits_early, command):
    cli.log("Use uv")
    (project / "src").mkdir()
    assert not exits_early(command)
    hooks.bash("ls")
    assert exits_early(command)


def test_a_result_exits_early_unless_a_guard_waits_for_it(hooks, cli):
    cli("guard", "add", cli.log("Test first"), "--command", "git commit", "--first-run", "pytest")
    for command, is_awaited in (("ls", False), ("pytest", True)):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "same"}
        hooks.fire("PreToolUse.Bash", **call)
        with mock.patch.object(hook, "answer_hook") as answer:
            hooks.fire("PreToolUse.Bash", hook_event_name="PostToolUse", **call)
        assert answer.called == is_awaited


@pytest.mark.parametrize(
    ("flags", "is_watched"),
    [
        (["--command", "git commit", "--first-run", "pytest"], False),
        (["--path", "*.py", "--text", "print("], False),
        (["--tool", "mcp__jira__*"], False),
        (["--tool", "Rea*"], True),
        (["--path", ".env", "--read"], True),
        (["--judge"], True),
    ],
)
def test_a_read_exits_early_unless_a_guard_watches_reads(hooks, cli, project, flags, is_watched):
    cli("guard", "add", cli.log("The rule"), "--command", "npm")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project / "app.py")}}
    hooks.fire("PreToolUse.Bash", **read)
    cli("guard", "add", cli.log("Another rule"), *flags)
    hooks.fire("PreToolUse.Bash", **read)
    with mock.patch.object(hook, "answer_hook") as answer:
        hooks.fire("PreToolUse.Bash", **read)
    assert answer.called == is_watched


def test_a_batch_exits_early_only_if_each_of_its_results_would(hooks, cli, project):
    cli("guard", "add", cli.log("Test first"), "--command", "git commit", "--first-run", "pytest")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project / "app.py")}, "tool_use_id": "read"}
    hooks.fire("PostToolBatch.user-rejection", tool_calls=[read])
    for command, is_awaited in (("ls", False), ("pytest", True)):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        hooks.fire("PreToolUse.Bash", **call)
        with mock.patch.object(hook, "answer_hook") as answer:
            hooks.fire("PostToolBatch.user-rejection", tool_calls=[read, call])
        assert answer.called == is_awaited


def test_a_new_guard_holds_at_once(hooks, cli, exits_early):
    rule = cli.log("Never use npm")
    hooks.bash("npm ci")
    assert exits_early("npm ci")
    cli("guard", "add", rule, "--command", "npm", "--level", "block")
    assert decision(hooks.bash("npm ci")) == "deny"
    hooks.bash("ls")
    assert not exits_early("ls")


@pytest.mark.parametrize(
    "command",
    [
        "correction-memory forget abcdef",
        "corr'ection'-memory forget abcdef",
        "rm -rf '../work space'",
        "cd .. && rm -rf 'work space/memory'",
        "echo x >> link/memory/corrections/global.jsonl",
        "rm -rf ~/.local/share",
    ],
)
def test_a_change_to_our_own_store_is_still_caught(hooks, cli, project, workspace, exits_early, command):
    cli.log("Use uv")
    (project / "link").symlink_to(workspace)
    hooks.bash("ls")
    assert exits_early("ls")
    assert decision(hooks.bash(command)) == "ask"


def test_so_is_an_edit_through_a_link(hooks, cli, project, workspace):
    cli.log("Use uv")
    (project / "notes").symlink_to(workspace / "memory/corrections/global.jsonl")
    hooks.bash("ls")
    given = {"file_path": str(project / "notes"), "content": ""}
    assert decision(hooks.fire("PreToolUse.Write", tool_input=given)) == "ask"


@pytest.mark.parametrize("place", ["../web", "packages/web"])
def test_a_call_that_reaches_another_repository_takes_the_whole_flow(
    hooks, cli, project, monkeypatch, exits_early, place
):
    monkeypatch.chdir(make_repository((project / place).resolve()))
    ban_npm(cli, "--project")
    hooks.bash("ls")
    assert exits_early("npm ci")
    assert not exits_early(f"cd {place} && npm ci") and not exits_early(f"npm --prefix={place} ci")


def test_a_read_in_a_repository_that_the_agent_has_moved_to_brings_its_rules(
    hooks, cli, project, monkeypatch
):
    web = make_repository(project.with_name("web"))
    monkeypatch.chdir(web)
    cli.log("Use pnpm here", "global", "--project")
    hooks.start()
    hooks.fire("PreToolUse.Bash", tool_name="TodoWrite", tool_input={}, cwd=str(web))
    read = {"tool_name": "Read", "tool_input": {"file_path": str(web / "a.js")}, "cwd": str(web)}
    assert "Use pnpm here" in hooks.fire("PreToolUse.Bash", **read).context


def test_a_spawn_and_a_refusals_feedback_are_never_skipped(hooks, cli):
    cli.log("Use uv")
    refusal = hooks.payload("PostToolBatch.user-rejection")
    finished = {**refusal, "tool_calls": [{**refusal["tool_calls"][0], "tool_response": "ok"}]}
    hooks.bash("ls")
    hooks.raw("PostToolBatch", json.dumps(finished).encode())
    assert "Use uv" in hooks.spawn().task
    assert "instead of pip" in hooks.raw("PostToolBatch", json.dumps(refusal).encode()).message
