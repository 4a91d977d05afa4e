"""Delivery through the hooks: files that a host may not load, other repositories, and repeats."""

import json
import os

import pytest

from tests.support.openclaw_hooks import OpenClawHooks
from tests.support.seeding import make_repository, tracker_line, write_rules, write_settings

NEW_HOST = {"AI_AGENT": "claude-code_2-1-358_harness", "CLAUDE_PID": str(os.getpid())}
CLAUDE_MD_ONLY = {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md"}}}}


@pytest.mark.parametrize(
    ("variables", "settings", "is_sent"),
    [
        (NEW_HOST, {}, not os.path.isdir("/proc")),
        (NEW_HOST, CLAUDE_MD_ONLY, True),
        ({**NEW_HOST, "AI_AGENT": "claude-code_2-1-276_harness"}, {}, True),
        ({**NEW_HOST, "CLAUDE_CODE_USE_BEDROCK": "1"}, {}, True),
        ({**NEW_HOST, "CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}, {}, True),
        ({}, {}, True),
    ],
)
def test_a_rule_in_agents_md_is_sent_unless_the_host_surely_loads_it(
    hooks, cli, home, project, monkeypatch, variables, settings, is_sent
):
    (project / "AGENTS.md").write_text("# Notes\n")
    cli("apply", cli.propose("Use uv", "--target", "memory"))
    assert "Use uv" in (project / "AGENTS.md").read_text()
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    monkeypatch.delenv("AI_AGENT", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ("Use uv" in hooks.start().context) is is_sent
    assert ("Use uv" in hooks.spawn(agent="general-purpose").task) is is_sent


@pytest.mark.parametrize("start", ["code", "code/notes"])
def test_a_repositorys_rules_come_with_the_first_call_that_touches_it(
    hooks, cli, tmp_path, monkeypatch, start
):
    api = make_repository(tmp_path / "code/api")
    make_repository(tmp_path / "code/notes")
    monkeypatch.chdir(api)
    rule = cli.log("Validate with zod", "global", "--project")
    session = hooks.other("elsewhere", tmp_path / start)
    assert "zod" not in session.start().context + session.bash("ls").context
    edit = {"file_path": str(api / "a.py"), "content": ""}
    assert f"Validate with zod (only in {api})" in session.fire("PreToolUse.Write", tool_input=edit).context
    assert not session.bash(f"cd {api} && ls").context
    assert "zod" in session.bash(f"git -C {api} log", "PreToolUse.Bash-in-subagent").context
    assert "zod" not in session.fire("UserPromptSubmit.typed", prompt="go on", cwd=str(api)).context
    cli("forget", rule)
    assert 'Stop applying them:\n\n- "Validate with zod"' in session.type("go on").context


def test_a_session_is_not_told_its_own_repositorys_rules_twice(hooks, cli):
    cli.log("Validate with zod", "global", "--project")
    assert "zod" in hooks.start().context and "zod" not in hooks.bash("cat a.py").context


def test_in_openclaw_they_come_once_with_work_in_that_repository(home, cli, project):
    cli.log("Validate with zod", "global", "--project")
    gateway = OpenClawHooks(home)
    assert "zod" not in gateway.run() and gateway.tool("exec", command="ls") == {}
    assert "Validate with zod" in gateway.tool("exec", command="ls", workdir=str(project))["remark"]
    assert gateway.tool("read", path=str(project / "a.py")) == {}


def test_a_rule_that_is_said_again_heads_what_is_delivered(hooks, cli, workspace):
    write_settings(workspace, "budget = 1000")
    cli.log("Never use eval")
    write_rules(workspace, "main", "".join(tracker_line(f"Keep widget {n} small") for n in range(60)))
    cli.log("Sign every commit")
    assert hooks.start().context.split("widget")[0].count("Sign every commit") == 1
    hooks.type("Never use eval")
    later = hooks.other("later")
    for text in (later.start().context, later.spawn("Sign the commit").task):
        assert 0 < text.index("Never use eval") < text.index("Sign every commit")
