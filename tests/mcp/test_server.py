"""The server, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
import time

import pytest

from correction_memory.store.cache import RELEASE
from correction_memory.store.store import Store
from tests.support.seeding import add, make_repository, write_settings

pytest.importorskip("mcp.client", reason="the SDK needs Python 3.11")
mcp = sys.modules["mcp"]


def session(server, conversation):
    async def run():
        async with mcp.Client(server) as client:
            return await conversation(client)

    return asyncio.run(run())


@pytest.fixture
def call(workspace, project):
    from correction_memory.mcp import build_server

    server = build_server(None)

    def call(tool, *, fails=False, **arguments):
        result = session(server, lambda client: client.call_tool(tool, arguments))
        assert result.is_error == fails, result.content
        return result.content[0].text if fails or tool == "correction_preamble" else result.structured_content

    return call


def test_over_stdio(cli, workspace):
    cli.log("用中文回答")
    arguments = ["-m", "correction_memory", "--workspace", str(workspace), "mcp"]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def conversation(client):
        return (await client.list_tools()).tools, await client.call_tool("correction_preamble", {})

    tools, preamble = session(server, conversation)
    assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
        "correction_preamble": ["agentId", "task", "project"],
        "correction_list": ["status", "agentId", "target", "includeExpired", "limit"],
        "correction_stats": [],
        "correction_update": ["correctionId", "status", "rejectionReason"],
        "memory_store": ["content", "type", "project"],
    }
    assert preamble.content[0].text == cli("preamble", "main").out != ""


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_started_at_home_the_project_is_the_clients_root(cli, project, home, monkeypatch, mode):
    from correction_memory.mcp import build_server

    cli.log("Use uv", "global", "--project")
    monkeypatch.chdir(home)

    async def roots(context):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=project.as_uri())])

    async def run():
        async with mcp.Client(build_server(None), list_roots_callback=roots, mode=mode) as client:
            stored = await client.call_tool("memory_store", {"content": "Lint first"})
            return stored.structured_content, await client.call_tool("correction_preamble", {})

    stored, preamble = asyncio.run(run())
    assert stored["project"] == str(project) and "Use uv" in preamble.content[0].text


def test_a_lesson_with_no_project_is_never_stored_for_everywhere(call, cli, project, home, monkeypatch):
    monkeypatch.chdir(home)
    assert "Give `project`" in call("memory_store", content="Lint first", fails=True)
    assert "absolute path" in call("memory_store", content="Lint first", project="api", fails=True)
    assert cli.records() == []
    assert call("memory_store", content="Lint first", project=str(project))["project"] == str(project)


def test_reading(call, cli, workspace):
    cli.log("Write tests", "coder")
    cli.propose("Be brief", "--target", "preference")
    add(Store(str(workspace), time.time), "Long ago", 90)

    def listed(**arguments):
        return [record["correction"] for record in call("correction_list", **arguments)["corrections"]]

    assert listed() == ["Be brief", "Write tests"]
    assert listed(includeExpired=True)[-1] == "Long ago"
    assert listed(agentId="@agent-coder") == ["Write tests"]
    assert listed(status="pending") == listed(target="preference") == listed(limit=1) == ["Be brief"]
    assert call("correction_stats") == cli.json("stats")
    assert "Write tests" in call("correction_preamble", agentId="coder")


def test_memory_store_only_proposes(call, cli, workspace, project):
    write_settings(workspace, "auto_store = true")
    lesson = call("memory_store", content="Run the linter first")
    preference = call("memory_store", content="Be brief", type="preference")
    assert (lesson["status"], lesson["target"], lesson["project"]) == ("pending", "memory", str(project))
    assert (preference["status"], preference["project"]) == ("pending", None)
    assert call("correction_preamble") == "" and not (project / "CLAUDE.md").exists()


@pytest.mark.parametrize("days_ago", [20, 40])
def test_saying_a_rule_again_neither_renews_nor_revives_it(call, cli, workspace, days_ago):
    add(Store(str(workspace), time.time), "Be brief", days_ago)
    before = cli.records("--status", "approved")
    call("memory_store", content="Be brief", type="preference")
    assert cli.records("--status", "approved") == before


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "pending"}, "approved"),
        ({"status": "pending"}, "Applied"),
        ({"status": "pending", "auto_stored": True}, "rejected"),
        ({"status": "approved"}, "approved"),
        ({"status": "approved"}, "rejected"),
    ],
)
def test_what_is_delivered_is_the_users_decision(call, cli, workspace, fields, status):
    write_settings(workspace, "auto_store = true")
    record = add(Store(str(workspace), time.time), "Be brief", 1, target="preference", **fields)
    before = cli.records()
    refusal = call("correction_update", correctionId=record["id"], status=status, fails=True)
    assert "mcp_can_approve = true" in refusal and "`correction-memory " in refusal
    assert cli.records() == before


def test_a_pending_correction_can_be_rejected(call, cli):
    pending = cli.propose("Be brief")
    record = call("correction_update", correctionId=pending[:6], status="rejected", rejectionReason="one-off")
    assert (record["status"], record["rejection_reason"]) == ("rejected", "one-off")


def test_the_setting_allows_decisions_at_once(call, cli, workspace, project):
    pending = cli.propose("Be brief")
    write_settings(workspace, "mcp_can_approve = true")
    assert call("correction_update", correctionId=pending, status="approved")["status"] == "approved"
    assert call("correction_update", correctionId=pending, status="rejected")["status"] == "rejected"
    assert call("memory_store", content="Run the linter first")["status"] == "applied"
    assert "Run the linter first" in (project / "CLAUDE.md").read_text()


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("correction_list", {"status": "new"}, "Unknown status"),
        ("correction_update", {"correctionId": "nope", "status": "rejected"}, "No correction has the id"),
        ("memory_store", {"content": " "}, "empty"),
        ("memory_store", {"content": "x", "type": "fact"}, "Unknown type"),
    ],
)
def test_bad_input_is_explained(call, tool, arguments, cause):
    assert cause in call(tool, fails=True, **arguments)


@pytest.mark.parametrize(
    ("answer", "gives_project"), [("silence", True), ("paths", False), ("error", False), ("silence", False)]
)
def test_a_client_whose_roots_are_odd_can_store(cli, project, home, answer, gives_project):
    folder = home if gives_project or answer == "paths" else project
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}
    arguments = {"content": "Lint first", **({"project": str(project)} if gives_project else {})}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}}
    replies = {
        "paths": {"result": {"roots": [{"uri": str(project)}]}},
        "error": {"error": {"code": -32601, "message": "No such method"}},
    }
    with subprocess.Popen([sys.executable, "-m", "correction_memory", "mcp"], **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id="a", method="initialize", params={**hello, "clientInfo": {"name": "t", "version": "1"}})
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["version"] == RELEASE
        send(method="notifications/initialized")
        send(id="b", method="tools/call", params={"name": "memory_store", "arguments": arguments})
        for message in map(json.loads, server.stdout):
            if message.get("id") == "b":
                break
            if message["method"] == "roots/list" and answer in replies:
                send(id=message["id"], **replies[answer])
    assert [record["project"] for record in cli.records()] == [str(project)]


def test_another_projects_words_are_only_counted(call, cli, hooks, tmp_path):
    other = hooks.other("other", make_repository(tmp_path / "client"))
    other.type("no, never call the zebra endpoint")
    other.type("I prefer tabs over spaces. Now look at the zebra invoices")
    [theirs] = [record["id"] for record in cli.records() if record["project"]]
    listed = call("correction_list")
    assert (len(listed["corrections"]), listed["elsewhere"]) == (1, 1) and "zebra" not in str(listed)
    assert "another project" in call("correction_update", correctionId=theirs, status="rejected", fails=True)


@pytest.mark.parametrize(("folder", "is_quoted"), [("api", True), ("other", False)])
def test_a_proposal_quotes_only_this_projects_opposite(call, workspace, project, folder, is_quoted):
    add(Store(str(workspace), time.time), "Use tabs, not spaces", 1, project=str(project.parent / folder))
    message = call("memory_store", content="Use spaces, not tabs", type="preference")["message"]
    assert "It conflicts with" in message
    assert ("Use tabs" in message) is is_quoted
