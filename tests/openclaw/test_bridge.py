"""hooks/openclaw.js under Node.js, given the recorded payloads as they are."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.downloads import REPOSITORY
from tests.support.openclaw_hooks import DIRECT, GROUP, recorded

TOOL = recorded("before_tool_call.exec-in-subagent")
REFLECT = {**recorded("command.owner"), "hook": "reflect"}
REPLY = {
    "hook": "reply_payload_sending",
    "event": {"payload": {"text": "Done."}, "kind": "final", "channel": "telegram", "sessionKey": DIRECT},
    "ctx": {"channelId": "telegram", "conversationId": "telegram:111", "senderId": "111"},
}


@pytest.fixture
def bridge(gateway, node):
    def run(*calls, root=REPOSITORY, sessions=None):
        given = {"rootDir": str(root), "workspace": str(gateway.workspace()), "sessions": sessions or {}}
        result = subprocess.run(
            [node, Path(__file__).with_name("fake_gateway.mjs")],
            input=json.dumps({**given, "calls": calls}).encode(),
            capture_output=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def said(text):
    payload = recorded("before_message_write.owner-dm")
    payload["event"]["message"]["content"] = text
    return payload


def launcher_that(tmp_path, script):
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/launch.sh").write_text(script)
    return tmp_path


def test_a_message_is_captured_once_before_the_run_and_the_reply(bridge, cli):
    order = said("remember: always answer in French")
    *_, run, reply = bridge(order, order, recorded("before_prompt_build.owner-dm"), REPLY)["results"]
    assert "already stored" in run["prependContext"]
    assert reply["payload"]["text"].startswith("Done.\n\ncorrection-memory: Kept")
    bridge(order)  # After a restart.
    assert [record["count"] for record in cli.records()] == [1]


def test_a_subagents_ancestors_are_looked_up(bridge, cli):
    cli("approve", cli.propose("Lesson one", "--target", "memory"))
    cli.log("Use const", "CoderAgent")
    run = recorded("before_prompt_build.subagent")
    parent = "agent:main:subagent:1"
    sessions = {
        run["ctx"]["sessionKey"]: {"label": "Coder", "spawnedBy": parent},
        parent: {"spawnedBy": GROUP},
    }
    [result] = bridge(run, sessions=sessions)["results"]
    assert "Use const" in result["prependContext"] and "Lesson one" not in result["prependContext"]


def test_a_warning_is_added_to_the_result_of_its_own_call(bridge, cli):
    cli("guard", "add", cli.log("Use printf"), "--command", "echo", "--level", "warn")
    inner = {**TOOL, "event": {**TOOL["event"], "toolCallId": "tool_search_code:call7:exec:1"}}
    output = {"content": [{"type": "text", "text": "child"}]}
    ends = [
        {"hook": "tool_result", "event": {"toolCallId": key, "result": output}} for key in ("call", "call7")
    ]
    before, other, own = bridge(inner, *ends)["results"]
    remark, original = own["result"]["content"]
    assert before is other is None and "Use printf" in remark["text"] and original["text"] == "child"


def test_a_denied_call_has_the_rule_in_its_transcript_entry(bridge, cli):
    cli("guard", "add", cli.log("Use printf"), "--command", "echo", "--level", "ask")
    tool = recorded("before_tool_call.exec")
    tool["event"]["params"] = {"command": "echo hello"}
    message = {"role": "toolResult", "content": [{"type": "text", "text": "Denied"}]}
    event = {"toolCallId": tool["event"]["toolCallId"], "message": message}
    asked, entry = bridge(tool, {"hook": "tool_result_persist", "event": event})["results"]
    assert "requireApproval" in asked and entry["message"]["role"] == "toolResult"
    assert ["Use printf" in part["text"] for part in entry["message"]["content"]] == [True, False]


def test_a_tool_call_is_matched_to_the_run_that_it_is_part_of(bridge, cli):
    cli("guard", "add", cli.log("Use printf"), "--command", "echo", "--level", "ask")
    run, tool = recorded("before_prompt_build.subagent-announce"), recorded("before_tool_call.exec")
    tool["event"]["params"] = {"command": "echo hello"}
    within = {**tool, "ctx": {**tool["ctx"], "runId": run["ctx"]["runId"]}}
    _, refused, asked = bridge(run, within, tool)["results"]
    assert refused["block"] and "requireApproval" in asked


def test_a_command_is_answered(bridge, cli):
    cli.propose("Sign each commit")
    assert "Sign each commit" in bridge(REFLECT)["results"][0]["text"]


def test_the_history_and_the_configuration_are_not_shipped(bridge, tmp_path):
    root = launcher_that(tmp_path, f"cat >>'{tmp_path}/sent'")
    bridge(recorded("before_prompt_build.owner-dm"), REFLECT, root=root)
    sent = (tmp_path / "sent").read_text()
    assert "use pytest" in sent and "reply #1" not in sent and "config" not in sent


@pytest.mark.parametrize("script", ["exit 3", "echo not json", "exec /no/such/python"])
def test_a_broken_python_blocks_nothing(bridge, tmp_path, script):
    to_guest = {**REPLY, "ctx": {**REPLY["ctx"], "senderId": "222"}}
    calls = [said("x" * 1_000_000), recorded("before_prompt_build.owner-dm"), TOOL, to_guest]
    outcome = bridge(*calls, REPLY, REPLY, REFLECT, root=launcher_that(tmp_path, script))
    *others, told, again, command = outcome["results"]
    assert others == [None] * 4 and again is None and "doctor" in command["text"]
    assert "rules and guards were off" in told["payload"]["text"]
    assert len(outcome["warnings"]) == 7


def test_in_the_terminal_the_model_tells_of_a_failure_once(bridge, tmp_path):
    run = recorded("before_prompt_build.tui")
    first, second = bridge(run, run, root=launcher_that(tmp_path, "exit 3"))["results"]
    assert "rules and guards were off" in first["prependContext"] and second is None


def test_a_python_that_hangs_is_given_up_on(bridge, tmp_path):
    outcome = bridge(TOOL, root=launcher_that(tmp_path, "exec sleep 600"))
    assert outcome["results"] == [None] and outcome["warnings"]


def test_payloads_of_another_shape_throw_nothing(bridge):
    hooks = ["message_received", "before_message_write", "before_prompt_build", "before_tool_call"]
    calls = [
        {"hook": hook} for hook in [*hooks, "reply_payload_sending", "tool_result", "tool_result_persist"]
    ]
    assert bridge(*calls)["results"] == [None] * 7
