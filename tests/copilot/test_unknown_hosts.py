"""Cursor loads Claude Code's plugins, and VS Code also Copilot's. The payloads follow their documentation."""

import json

import pytest

from tests.support.hook_runner import hook_reply
from tests.support.seeding import tracker_line, write_rules

RULE = "Leave vendor alone"


@pytest.fixture
def fire(hooks, home, project):
    common = {
        "cursor": {
            "conversation_id": "c",
            "cursor_version": "3.0",
            "workspace_roots": [str(project)],
            "cwd": "",
        },
        "vscode": {"sessionId": "v", "timestamp": "2026-02-09T10:30:00.000Z", "cwd": str(project)},
    }

    def fire(host, word, **fields):
        reply = hook_reply([word], json.dumps({**common[host], **fields}).encode(), cwd=home)
        assert "hook failed" not in reply.get("systemMessage", "")
        return reply

    return fire


def guard(workspace, project, *guards):
    guards = [{"level": "block", **each} for each in guards]
    write_rules(workspace, "global", tracker_line(RULE, guards=guards, project=str(project)))


def decision(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize(("host", "word", "tool", "given"), [
    ("cursor", "tool", "Shell", {"command": "rm vendor/a.py", "working_directory": ""}),
    ("cursor", "tool", "Write", {"file_path": "vendor/a.py", "content": "a"}),
    ("cursor", "tool", "Delete", {"file_path": "vendor/a.py"}),
    ("vscode", "tool", "runTerminalCommand", {"command": "rm vendor/a.py"}),
    ("vscode", "copilot-tool", "run_in_terminal", {"command": "rm vendor/a.py", "isBackground": False}),
    ("vscode", "copilot-tool", "editFiles", {"files": ["vendor/a.py"]}),
    ("vscode", "copilot-tool", "create_file", {"filePath": "vendor/a.py", "content": "a"}),
    ("vscode", "tool", "replace_string_in_file", {"filePath": "vendor/a.py", "newString": "b"}),
    ("vscode", "tool", "multi_replace_string_in_file", {"replacements": [{"filePath": "vendor/a.py"}]}),
    ("vscode", "tool", "apply_patch", {"input": "*** Begin Patch\n*** Add File: vendor/a.py\n+a\n"}),
])  # fmt: skip
def test_shell_and_edit_tools_are_guarded(fire, workspace, project, host, word, tool, given):
    guard(workspace, project, {"path": "vendor/**"})
    reply = fire(host, word, tool_name=tool, tool_input=given, tool_use_id="1")
    assert decision(reply) == "deny" and reply.get("permission") == ("deny" if host == "cursor" else None)
    elsewhere = json.loads(json.dumps(given).replace("vendor", "src"))
    assert not fire(host, word, tool_name=tool, tool_input=elsewhere, tool_use_id="2")
    assert not decision(fire(host, word, tool_name="read_file", tool_input={"filePath": "vendor/a.py"}))


@pytest.mark.parametrize("host", ["cursor", "vscode"])
def test_a_guard_that_waits_for_a_result_is_off_and_says_so_once(fire, workspace, project, host):
    guard(workspace, project, {"command": "git commit", "first_run": ["pytest"]}, {"command": "git push"})
    started = fire(host, "session-start")
    assert RULE in started["hookSpecificOutput"]["additionalContext"]
    assert "off here" in started["systemMessage"] and RULE in started["systemMessage"]
    fire(host, "tool", tool_name="Write", tool_input={"file_path": "a.py", "content": "a"})
    assert not fire(host, "tool", tool_name="Shell", tool_input={"command": "git commit -m x"})
    assert decision(fire(host, "tool", tool_name="Shell", tool_input={"command": "git push"})) == "deny"


def test_a_request_is_waited_for_only_where_prompts_come(fire, workspace, project):
    guard(workspace, project, {"command": "git push", "unless_asked": ["push"], "level": "ask"})
    push = {"tool_name": "Shell", "tool_input": {"command": "git push"}}
    reply = fire("cursor", "tool", **push)
    assert not decision(reply) and "off here" in reply["additional_context"]
    for host, expected in (("cursor", "deny"), ("vscode", "ask")):
        fire(host, "prompt", prompt="fix the bug")
        assert decision(fire(host, "tool", **push)) == expected
    fire("cursor", "prompt", prompt="$allow")
    assert not decision(fire("cursor", "tool", **push))
    fire("vscode", "prompt", prompt="push it")
    assert not decision(fire("vscode", "tool", **push))
