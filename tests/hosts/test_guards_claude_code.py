"""Each kind of guard in the real Claude Code, in its default permission mode."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.repositories import Repository
from tests.support.seeding import tracker_line, write_rules, write_settings

TESTED = {"path": "*.go", "then_run": ["./check.sh"]}
SERVER = str(Path(__file__).with_name("rigs") / "mcp_server.py")


def guard(claude, *guards):
    lines = (
        tracker_line(f"Rule {n}", id=f"rule{n}", guards=[{"level": "block", **each}])
        for n, each in enumerate(guards)
    )
    write_rules(claude.machine.workspace, "global", "".join(lines))
    allowed = {"permissions": {"allow": ["Bash", "Write"]}}
    (claude.machine.project / ".claude").mkdir()
    (claude.machine.project / ".claude/settings.local.json").write_text(json.dumps(allowed))
    script = claude.machine.project / "check.sh"
    script.write_text("#!/bin/sh\ntest -e fixed\n")
    script.chmod(0o755)


def bash(command):
    return {"tool": "Bash", "input": {"command": command}}


def write(claude, name):
    return {"tool": "Write", "input": {"file_path": str(claude.machine.project / name), "content": "x"}}


def made(claude):
    return {path.name for path in claude.machine.project.glob("made-*")}


def test_a_call_waits_for_a_run_that_succeeded_after_the_last_edit(claude):
    guard(claude, {"command": "touch", "first_run": ["./check.sh"]})
    steps = [bash("touch made-1"), bash("./check.sh"), bash("touch made-2"), write(claude, "fixed")]
    steps += [bash("./check.sh"), bash("touch made-3"), write(claude, "a.go"), bash("touch made-4")]
    claude.script({"GO": steps})
    requests = claude.say("GO")
    assert made(claude) == {"made-3"}
    assert "has been made here yet. Run `./check.sh` first" in requests[1].text


def test_the_host_stops_a_line_at_exit_but_not_for_set_e_which_is_why_that_is_no_evidence(claude):
    guard(claude, {"command": "npm"})
    lines = ["set -e\n./check.sh\ntouch made-errexit", "./check.sh || exit 1\ntouch made-exit"]
    claude.script({"GO": [bash(line) for line in lines]})
    claude.say("GO")
    assert made(claude) == {"made-errexit"}


def test_a_run_counts_only_if_it_was_seen_to_pass(claude):
    guard(claude, {"command": "touch", "first_run": ["pytest"]})
    red = "echo ..F..; echo '1 failed, 4 passed in 0.1s'; exit 1"
    claude.machine.add_script(
        "pytest", f"case $1 in slow) sleep 4; exit 1;; red) {red};; *) echo '5 passed in 0.1s';; esac"
    )
    timed_out = {"tool": "Bash", "input": {"command": "pytest slow", "timeout": 1000}}
    runs = [timed_out, bash("pytest slow >/dev/null &"), bash("pytest red"), bash("pytest red | head -1")]
    steps = [bash("pytest red | tail -5 && touch made-chained")]
    for number, run in enumerate(runs):
        steps += [bash("pytest"), run, bash(f"touch made-{number}")]
    steps += [[bash("pytest | tail -5"), bash("touch made-in-one-batch")]]
    claude.script({"GO": steps})
    requests = claude.say("GO")
    assert made(claude) == {"made-in-one-batch"}
    assert "A required run counts only if" in requests[0].text


def test_a_projects_rule_holds_from_the_folder_above_and_sees_a_hidden_write(claude):
    guard(claude)
    api = Repository(claude.machine.project / "api")
    api.commit({"vendor/lib.js": "let a"})
    guards = [{"level": "block", "path": "vendor/**"}]
    line = tracker_line("Leave vendor alone", guards=guards, project=str(api.folder))
    write_rules(claude.machine.workspace, "global", line)
    reading = bash("cd api && python3 -c \"open('vendor/lib.js')\"; cd ..")
    writing = bash("python3 -c \"open('api/vendor/lib.js', 'w')\"")
    undoing = bash("git -C api checkout vendor")
    claude.script({"GO": [reading, writing, undoing, write(claude, "api/vendor/new.js")]})
    _, after_read, after_write, *_, last = claude.say("GO")
    assert "Leave vendor alone" in after_read.text and "Undo" not in after_read.text
    assert "It changed `vendor/lib.js`. Undo that change now" in after_write.text
    assert "Refused, since" in last.text and not api.git("status", "--short")


def test_a_turn_is_sent_back_once_even_if_the_agent_keeps_working(claude):
    guard(claude, TESTED, {"reply": True, "text": "—"})
    stubborn = [write(claude, "b.go"), {"text": "Done — really."}]
    claude.script(
        {"GO": [write(claude, "a.go"), {"text": "Done — yes."}, *stubborn], "Not finished": stubborn}
    )
    printed = claude.run("-p", "GO", "--output-format", "stream-json", "--verbose").stdout
    requests = claude.requests()
    assert len(requests) == 4
    assert "Run `./check.sh` now" in requests[2].text and "without `—`" in requests[2].text
    assert "The agent broke your rule" in printed


@pytest.mark.parametrize("mode", [(), ("--permission-mode", "auto")], ids=["default", "auto"])
def test_a_subagent_is_sent_back_and_its_run_counts_for_the_session(claude, mode):
    guard(claude, TESTED)
    write_settings(claude.machine.workspace, 'subagent_route = "context"')
    (claude.machine.project / "fixed").touch()
    spawn = {"tool": "Agent", "input": {"description": "t", "prompt": "CHILD", "run_in_background": False}}
    mending = [bash("./check.sh"), {"text": "The whole report."}]
    child = [write(claude, "a.go"), {"text": "A report."}, *mending]
    claude.script({"GO": [spawn], "CHILD": child, "Not finished": mending})
    requests = claude.say("GO", *mode)
    assert any("give your whole report again" in request.text for request in requests)
    assert "The whole report." in requests[-1].text and "Not finished" not in requests[-1].text


def test_only_what_the_user_asked_for_goes_through(claude):
    guard(claude, {"command": "touch", "unless_asked": ["stamp"]})
    claude.script(
        {"FIRST": [bash("touch made-1"), {"text": "Shall I stamp it?"}], "yes": [bash("touch made-2")]}
    )
    claude.say("FIRST, fix the stamp logic")
    claude.say("yes", "-c")
    assert made(claude) == {"made-2"}
    claude.script({"Seal it.": [bash("touch made-3")], "side": {"ruled out": '{"quote": "Seal it."}'}})
    printed = claude.run("-p", "Seal it.", "--output-format", "stream-json", "--verbose").stdout
    assert made(claude) == {"made-2", "made-3"} and "let a call through" in printed


def test_mcp_tools_powershell_and_our_own_commands_are_checked(claude):
    guard(claude, {"tool": "mcp__db__*"}, {"command": "rm -r"})
    # The call is refused before it would run, so the host only has to find a program of this name.
    claude.machine.add_script("pwsh", "exit 0")
    claude.machine.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"
    servers = {"mcpServers": {"db": {"command": sys.executable, "args": [SERVER]}}}
    removal = {"tool": "PowerShell", "input": {"command": "Remove-Item -Recurse .\\build"}}
    claude.script(
        {"GO": [{"tool": "mcp__db__wipe", "input": {}}, removal, bash("correction-memory forget rule0")]}
    )
    told = claude.say("GO", "--mcp-config", json.dumps(servers))[-1].text
    assert '"Rule 0" (rule rule0)' in told and '"Rule 1" (rule rule1)' in told
    assert "Only the user changes the rules" in told
    assert {record["status"] for record in claude.machine.records()} == {"approved"}


def test_a_session_that_the_host_wrote_is_replayed(claude):
    claude.script({"GO": [write(claude, "a.go"), bash("false"), {"text": "Done."}]})
    claude.say("GO", "--allowedTools", "Bash,Write")
    rule = json.loads(claude.machine.cli("log", "global", "", "Be careful", "--json").stdout)["id"]
    spec = [{"path": "*.go", "then_run": ["false"]}, {"path": "*.go", "new": True}]
    result = claude.machine.cli("guard", "add", rule, "--spec", "-", input=json.dumps(spec))
    said = result.stdout + result.stderr
    assert (
        "Guard 1 would have stopped 1 of 1 past turn" in said and "Guard 2 would have stopped 1 of 2" in said
    )
