import pytest

from tests.support.openclaw_hooks import GROUP, recorded
from tests.support.seeding import make_repository, tracker_line, write_rules


@pytest.fixture
def guard(cli):
    def add(*check, level="block", agent="global"):
        rule = cli.log("Do it the other way", agent)
        cli("guard", "add", rule, *check, "--level", level)
        return rule

    return add


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def test_a_command_is_refused_in_a_subagent_and_why_shows_it(gateway, cli, guard):
    rule = guard("--command", "npm")
    child = gateway.subagent(label="Builder")
    result = gateway.tool("exec", child, command="cd web && npm install")["result"]
    assert result["block"] is True and "Do it the other way" in result["blockReason"]
    assert gateway.tool("exec", child, command="grep npm README.md") == {}
    assert "blocked subagent Builder" in cli("why", rule).out


def test_the_owner_is_told_which_rule_stopped_a_call(gateway, guard):
    guard("--command", "npm")
    notice = 'Your rule R1 "Do it the other way" stopped that call.'
    assert f"Tell the user: {notice}" in gateway.tool("exec", command="npm ci")["result"]["blockReason"]
    gateway.say("Install it")
    gateway.tool("exec", command="npm ci")
    assert notice in gateway.footer()


def test_warn_lets_the_call_run_with_a_remark(gateway, guard):
    guard("--command", "npm", level="warn")
    reply = gateway.tool("exec", command="npm ci")
    assert "result" not in reply and "Do it the other way" in reply["remark"]


def test_ask_becomes_the_hosts_approval_for_one_call(gateway, guard):
    guard("--command", "npm", level="ask")
    reply = gateway.tool("exec", command="npm ci --token ghp_" + "a1B2" * 9)
    question = reply["result"]["requireApproval"]
    assert question["allowedDecisions"] == ["allow-once", "deny"]
    assert "npm ci" in question["description"] and "a1B2" not in question["description"]
    for text in (question["description"], question["timeoutReason"], reply["remark"]):
        assert "Do it the other way" in text
    assert "consent" not in reply["remark"]


@pytest.mark.parametrize("kind", ["heartbeat", "subagent-announce", "cron", "subagent"])
def test_where_nobody_can_be_asked_the_call_is_refused_in_the_rules_words(gateway, guard, kind):
    guard("--command", "npm", level="ask")
    run = recorded(f"before_prompt_build.{kind}")["ctx"]
    gateway.run(kind=kind)
    reply = gateway.fire(
        "before_tool_call.exec", run["sessionKey"], {"runId": run["runId"]}, params={"command": "npm ci"}
    )
    assert reply["result"]["block"] and "Do it the other way" in reply["result"]["blockReason"]
    assert "requireApproval" in gateway.tool("exec", command="npm ci")["result"]  # The owner's next run.


def test_a_guard_follows_its_rules_agent(gateway, guard):
    guard("--command", "npm", agent="CoderAgent")
    coder, other = gateway.subagent(), gateway.subagent()
    gateway.spawn("Debug the build", coder)
    gateway.spawn("List the files", other)
    assert gateway.tool("exec", coder, command="npm ci")["result"]["block"]
    assert gateway.tool("exec", other, command="npm ci") == gateway.tool("exec", command="npm ci") == {}


def test_a_guard_follows_its_rules_project_and_holds_in_groups(gateway, cli, project):
    for command, scope in (("npm", "--project"), ("yarn", "--everywhere")):
        rule = cli.propose(f"Never run {command}", "--target", "memory", scope)
        cli("approve", rule)
        cli("guard", "add", rule, "--command", command, "--level", "block")
    assert gateway.tool("exec", command="npm ci") == {}
    assert gateway.tool("exec", GROUP, command="yarn")["result"]["block"]


@pytest.mark.parametrize(
    ("tool", "params", "refused"),
    [
        ("write", {"path": "dist/a.js", "content": ""}, True),
        ("write", {"path": "src/a.js", "content": "eval(x)"}, True),
        ("write", {"path": "src/a.js", "content": "parse(x)"}, False),
        ("edit", {"path": "a.js", "edits": [{"oldText": "x", "newText": "eval(x)"}]}, True),
        ("edit", {"path": "a.js", "oldText": "eval(x)", "newText": "eval(y)"}, False),
        ("apply_patch", {"input": patch("*** Add File: a.js", "+eval(x)")}, True),
        ("apply_patch", {"input": patch("*** Update File: a.js", "@@", " eval(x)", "-a", "+b")}, False),
        ("apply_patch", {"input": patch("*** Update File: a.js", "*** Move to: dist/a.js")}, True),
        ("apply_patch", {"input": patch("*** Add File: a.js", "+a", "*** Delete File: dist/b.js")}, True),
        ("exec", {"command": "echo > a.js", "workdir": "dist"}, True),
        ("tool_call", {"id": "write", "args": {"path": "dist/a.js"}}, False),
        ("read", {"path": "dist/a.js"}, False),
    ],
)
def test_the_tools_that_write(gateway, guard, tool, params, refused):
    guard("--path", "dist/**")
    guard("--text", "eval(")
    assert bool(gateway.tool(tool, **params)) == refused


def test_a_glob_starts_at_the_repository_being_edited(gateway, guard, tmp_path):
    guard("--path", "dist/**")
    repository = make_repository(tmp_path / "shop")
    assert gateway.tool("write", path=str(repository / "dist/app/a.js"), content="")
    assert not gateway.tool("write", path=str(repository / "docs/dist/a.js"), content="")


def test_javascript_in_code_mode_is_not_read_as_shell(gateway, guard):
    guard("--command", "npm")
    assert gateway.fire("before_tool_call.exec", params={"command": "npm"}, toolKind="code_mode_exec") == {}


def test_a_subagents_unfinished_work_is_told_to_its_parent_and_never_revised_twice(gateway, workspace):
    owing = {"level": "ask", "path": "*.go", "then_run": ["make test"]}
    write_rules(workspace, "global", tracker_line("Test Go", guards=[owing]))
    child = gateway.subagent()

    def fire(hook, **event):
        return gateway.send({**gateway.payload("before_tool_call.exec", child, **event), "hook": hook})

    assert fire("before_tool_call", toolName="write", params={"path": "a.go"}, toolCallId="c")["follow"]
    fire("after_tool_call", toolCallId="c", result={})
    first, second = (fire("before_agent_finalize", lastAssistantMessage="Done.", runId="r") for _ in range(2))
    assert "whole report" in first["result"]["reason"] and not second
    assert "Run `make test` now" in gateway.run() and "make test" not in gateway.run()
