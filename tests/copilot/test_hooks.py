"""Copilot CLI's hooks and transcripts, with recorded payloads."""

import json

import pytest

from correction_memory.context import Context
from correction_memory.guard.verdict import ASKING
from correction_memory.history.past import LateResult, PastCall, Prompt
from correction_memory.hosts import HOSTS
from correction_memory.hosts.copilot.calls import answer_in, to_tool_call
from tests.history.auditing import counts, write
from tests.support.downloads import REPOSITORY
from tests.support.hook_runner import hook_output, hook_words
from tests.support.seeding import tracker_line, write_rules

PAYLOADS = REPOSITORY / "tests/payloads/copilot"
HOOKS = json.loads((REPOSITORY / "correction_memory/hosts/copilot/hooks.json").read_text())["hooks"]
RULE = "Never use eval"


class CopilotHooks:
    def __init__(self, home, project):
        self.project = project
        self.transcript = home / ".copilot/session-state/s/events.jsonl"
        self.transcript.parent.mkdir(parents=True)
        self.environment = {"COPILOT_CLI": "1"}

    def fire(self, name, **fields):
        """Returns the reply, with any notice under the key `message`."""
        payload = json.loads((PAYLOADS / f"{name}.json").read_text())
        payload["parent_agent_id" if "agent_id" in payload else "session_id"] = "s"
        data = json.dumps({**payload, "cwd": str(self.project), **fields}).encode()
        words = hook_words(HOOKS[name.partition(".")[0]][0]["hooks"][0]["bash"])
        lines = hook_output(words, data, environment=self.environment).splitlines()
        reply = {key: value for line in lines for key, value in json.loads(line).items()}
        assert "hook failed" not in reply.get("message", "")
        return reply

    def type(self, prompt):
        return self.fire("UserPromptSubmit.typed", prompt=prompt)

    def decision(self, recorded, given, **fields):
        reply = self.fire(f"PreToolUse.{recorded}", tool_input=given, **fields)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    def run(self, command, ending):
        assert not self.decision("Bash", {"command": command})
        result = {"result_type": "success", "text_result_for_llm": ending}
        return self.fire("PostToolUse.Bash", tool_input={"command": command}, tool_result=result)

    def record(self, kind, **data):
        with self.transcript.open("a") as file:
            for row in ({"type": kind, "id": "r", "data": data}, {"type": "hook.start", "timestamp": "2100"}):
                file.write(json.dumps(row) + "\n")


@pytest.fixture
def copilot(hooks, home, project):
    return CopilotHooks(home, project)


def guard(workspace, **keys):
    write_rules(workspace, "global", tracker_line(RULE, id="rule", guards=[{"level": "block", **keys}]))


def statuses(store):
    return [record["status"] for record in store.read().records.values()]


def test_a_capture_is_shown_as_text_and_kept(copilot, store):
    notice = copilot.type("Never edit __init__.py")["message"]
    assert r"\_\_init\_\_.py" in notice and "$keep" in notice
    assert "Kept" in copilot.type("$keep")["responseContent"]
    assert statuses(store) == ["approved"]


@pytest.mark.parametrize(("recorded", "given"), [
    ("Write", {"path": "vendor/a.py", "file_text": "a"}),
    ("Edit", {"path": "vendor/a.py", "old_str": "a", "new_str": "b"}),
    ("apply_patch", "*** Begin Patch\n*** Add File: vendor/a.py\n+a\n*** End Patch\n"),
    ("Bash-in-subagent", {"command": "echo a > vendor/a.py"}),
])  # fmt: skip
def test_every_way_to_edit_is_guarded(copilot, workspace, recorded, given):
    guard(workspace, path="vendor/**")
    assert copilot.decision(recorded, given) == "deny"


def test_a_run_counts_by_its_exit_code_even_from_the_background(copilot, workspace):
    guard(workspace, command="git commit", first_run=["pytest"])
    commit = {"command": "git commit -m x"}
    copilot.run("echo a > a.py", "<shellId: 0 completed with exit code 0>")
    copilot.run("pytest", "<shellId: 1 completed with exit code 1>")
    assert copilot.decision("Bash", commit) == "deny"
    copilot.run("pytest", "<command started in background with shellId: 0>")
    assert copilot.decision("Bash", commit) == "deny"
    copilot.fire("UserPromptSubmit.notification")
    assert not copilot.decision("Bash", commit)


def test_the_rules_come_again_with_the_first_result_after_a_compaction(copilot, workspace):
    write_rules(workspace, "global", tracker_line(RULE))
    assert RULE in copilot.fire("SessionStart")["additionalContext"]
    assert not copilot.fire("PostToolUse.Bash")
    copilot.record("session.compaction_complete", success=True)
    assert RULE in copilot.fire("PostToolUse.Bash")["additionalContext"]
    assert not copilot.type("go on")


def test_no_reason_for_sending_the_agent_back_is_taken_for_the_users(copilot, workspace, store):
    guard(workspace, reply=True, text="Certainly")
    copilot.record("assistant.message", content="Certainly.")
    assert not copilot.fire("Stop.in-subagent")
    assert "message" not in copilot.type(copilot.fire("Stop")["reason"])
    for reason in ("remember: use tabs", "$reflect forget rule"):
        copilot.record("hook.end", hookType="agentStop", output={"decision": "block", "reason": reason})
        assert not copilot.type(reason)
    assert statuses(store) == ["approved"]


def test_under_autopilot_the_agent_is_sent_back_once_for_a_prompt(copilot, workspace):
    guard(workspace, reply=True, text="Certainly")
    copilot.record("assistant.message", content="Certainly.")
    assert copilot.fire("Stop")["decision"] == "block"
    copilot.type("You have not yet marked the task as complete.")
    assert "decision" not in copilot.fire("Stop")
    copilot.type("go on")
    assert copilot.fire("Stop")["decision"] == "block"


def test_only_the_user_makes_a_rule_live(copilot, store):
    assert not copilot.fire("UserPromptSubmit.subagent", prompt="remember: use tabs")
    copilot.environment["COPILOT_AGENT_SESSION_ID"] = "another"
    assert not copilot.type("remember: use tabs")
    del copilot.environment["COPILOT_AGENT_SESSION_ID"]
    copilot.transcript.with_name("workspace.yaml").write_text("id: s\nclient_name: sdk\n")
    assert "terminal" in copilot.type("remember: use tabs")["message"]
    assert statuses(store) == ["pending"]


def test_the_hosts_own_prompts_plant_nothing(copilot, home, store):
    assert not copilot.type("You have not yet marked the task as complete. Never stop before you are done.")
    history = home / ".copilot/command-history-state.json"
    history.write_text(json.dumps({"commandHistory": ["/plan add a page", RULE]}))
    assert not copilot.type("Never write code before the plan is approved.")
    assert statuses(store) == []
    assert "Noted" in copilot.type(RULE)["message"]


def test_feedback_on_a_refused_call_is_heard_once(copilot, store):
    copilot.fire("SessionStart")
    copilot.record("permission.completed", result={"feedback": "no, never use touch here"})
    assert "touch" in copilot.fire("Stop")["message"]
    assert not copilot.fire("Stop") and statuses(store) == ["pending"]


def test_a_subagent_of_a_subagent_is_part_of_the_session(copilot, workspace):
    guard(workspace, command="git push", unless_asked=["push"])
    assert RULE in copilot.fire("SubagentStart", agent_id="child")["additionalContext"]
    push = ("Bash-in-subagent", {"command": "git push"})
    assert copilot.decision(*push, parent_agent_id="child") == "deny"
    copilot.record("user.message", content="push it", delivery="steering", messageId="m")
    assert not copilot.decision(*push, parent_agent_id="child")


def test_a_refusal_names_the_rule_to_the_user(copilot, cli):
    cli("keep", "Use pnpm")
    cli("guard", "add", "R1", "--command", "npm", "--level", "block")
    told = copilot.fire("PreToolUse.Bash", tool_input={"command": "npm i"})["message"]
    assert told == 'Your rule R1 "Use pnpm" stopped that call. If you want it to run, type $allow.'
    assert "message" not in copilot.fire("PreToolUse.Bash", tool_input={"command": "pnpm i"})


@pytest.mark.parametrize(("question", "broken"), [(ASKING, 0), ("Another plugin asks.", 1)])
def test_a_yes_in_a_guards_dialog_is_no_breach(copilot, cli, project, question, broken):
    write(project / "AGENTS.md", "- Never run `npm install`")
    copilot.record("session.start", context={"cwd": str(project)})
    copilot.record("tool.execution_start", toolCallId="a", toolName="bash", arguments={"command": "npm i"})
    copilot.record("permission.requested", permissionRequest={"toolCallId": "a", "hookMessage": question})
    copilot.record("tool.execution_complete", toolCallId="a", success=True, result={"content": ""})
    assert list(counts(cli).values()) == [broken]


def test_transcripts_give_what_was_typed_and_done(home, workspace, project):
    steps = {}
    for name in ("tui", "prompt-mode"):
        path = home / ".copilot/session-state" / name / "events.jsonl"
        path.parent.mkdir(parents=True)
        text = (PAYLOADS / f"transcript.{name}.jsonl").read_text()
        path.write_text(text.replace("/home/user/project", project.as_posix()))
        [history] = Context.here(HOSTS).histories("copilot")
        steps[name] = list(filter(None, history.transcript(str(path)).steps()))
    assert len(history.transcripts()) == 2 and HOSTS["copilot"].wrote(str(path))
    assert [s.text for s in steps["prompt-mode"] if isinstance(s, Prompt) and s.is_typed] == ["GO"]
    assert [s.text for s in steps["tui"] if isinstance(s, Prompt) and s.is_mid_turn] == ["mid turn words"]
    assert [s.result.outcome for s in steps["tui"] if isinstance(s, LateResult)] == ["succeeded"]
    calls = {s.call.command: s for s in steps["prompt-mode"] if isinstance(s, PastCall)}
    outcomes = [calls[each].result.outcome for each in ("echo one", "echo bad; exit 3", "echo denyme sub")]
    assert outcomes == ["succeeded", "failed", "refused"]
    assert (calls["echo two"].agents, calls["echo two"].task) == (["explore"], "SUBB")


@pytest.mark.parametrize("opening", ["User responded", "User selected"])
def test_a_chosen_option_is_an_answer_as_a_typed_one_is(opening):
    dialog = to_tool_call("ask_user", {"question": "Push?"}, "/")
    assert answer_in(dialog, f"{opening}: Yes: now") == ("Push?", "Yes: now")
