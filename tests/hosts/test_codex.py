"""The real Codex CLI, with its default sandbox and approvals."""

import json
import sys
from pathlib import Path

import pytest

from tests.hosts.rigs.claude_code import ClaudeCode
from tests.hosts.rigs.codex import patch, shell, spawn
from tests.support.machine import wait_until
from tests.support.repositories import Repository
from tests.support.seeding import tracker_line, write_rules

RULE = "Never use eval"


def guard(codex, *guards):
    lines = (
        tracker_line(f"Rule {n}", id=f"rule{n}", guards=[{"level": "block", **each}])
        for n, each in enumerate(guards)
    )
    write_rules(codex.machine.workspace, "global", "".join(lines))
    script = codex.machine.project / "check.sh"
    script.write_text("#!/bin/sh\ntest -e fixed\n")
    script.chmod(0o755)


def made(codex):
    return {path.name for path in codex.machine.project.glob("made-*")}


def first_of(name, requests):
    return next(request.text for request in requests if f"Task name: /root/{name}\n" in request.text)


@pytest.mark.release
def test_install_trust_upgrade_and_uninstall(codex, machine):
    assert "do not run until you trust them" in codex.install_output
    assert "Trust all and continue" in machine.cli("doctor").stdout
    machine.cli("log", "global", "Used eval", RULE)
    assert RULE not in codex.say("hello", is_trusted=False)[0].text
    with codex.tui():
        wait_until(lambda: "hooks are trusted" in machine.cli("doctor").stdout, "trust")
    assert RULE in codex.say("hello", is_trusted=False)[0].text
    assert "hooks are trusted" in machine.install().stdout

    manifest = machine.bundle / ".codex-plugin/plugin.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": "9.0.0"}))
    assert "wait to be trusted again" in machine.cli("install").stdout
    assert RULE not in codex.say("hello", is_trusted=False)[0].text
    doctor = machine.cli("doctor", check=False)
    assert doctor.returncode == 1 and "wait to be trusted again" in doctor.stdout

    machine.install("--workspace", machine.home / "elsewhere")
    [plugin] = codex.plugins()
    assert plugin["source"]["path"] == str(machine.bundle)
    machine.install("--uninstall")
    assert codex.plugins() == [] and not machine.command.exists()


def test_a_correction_is_typed_kept_and_reviewed_in_the_terminal(codex, machine):
    with codex.tui() as terminal:
        terminal.type(RULE)
        terminal.wait_for("$keep keeps it")
        terminal.wait_for("Worked for")
        terminal.type("$keep")
        terminal.press("Enter")  # The first one only completed the name.
        terminal.wait_for(f'Kept "{RULE}"')
        terminal.type("$reflect list")
        terminal.wait_for("R1")
        terminal.type("$reflect forget R1")
        terminal.wait_for("no longer delivered")
        assert "/reflect" not in terminal.screen()
    assert [record["status"] for record in machine.records()] == ["rejected"]
    assert not any("reflect list" in request.text for request in codex.requests())


def test_a_rule_reaches_each_agent_once(codex, machine):
    codex.say(RULE)
    assert f'Kept "{RULE}"' in codex.say("resume", "--last", "$keep")[0].text
    machine.cli("log", "CoderAgent", "Used tabs", "Indent with spaces")
    steps = [*spawn("forked", "Debug it"), *spawn("fresh", "Look around", fork_turns="none")]
    codex.script({"GO": steps})
    requests = codex.say("GO")
    for text in (requests[0].text, first_of("forked", requests), first_of("fresh", requests)):
        assert text.count(RULE) == 1
    assert first_of("forked", requests).count("Indent with spaces") == 1
    assert "Indent with spaces" not in first_of("fresh", requests) + requests[0].text
    machine.cli("log", "global", "Used pip", "Prefer uv")
    resumed = codex.say("resume", "--last", "hello")[0].text
    assert (resumed.count(RULE), resumed.count("Prefer uv")) == (1, 1)


def test_a_fork_gets_only_what_it_has_not_inherited(codex, machine):
    machine.cli("log", "global", "Used eval", RULE)
    for depth in range(3):
        threads = sorted(codex.config.glob("sessions/*/*/*/*"), key=lambda path: path.stat().st_mtime)
        machine.cli("log", "global", "Did not", f"Keep widget {depth} small")
        text = codex.say(*(["fork", threads[-1].stem[-36:]] if threads else []), "hello")[0].text
        assert [text.count(rule) for rule in (RULE, "widget 0 small", f"widget {depth} small")] == [1, 1, 1]


def test_a_command_is_answered_in_a_run_that_keeps_no_transcript(codex):
    assert f'Kept "{RULE}"' in codex.say("--ephemeral", f"$keep {RULE}")[0].text


def test_a_rule_taught_in_one_host_holds_in_the_other(codex, machine):
    claude = ClaudeCode(machine)
    machine.install("--host", "claude")
    codex.say(f"remember: {RULE}")
    claude.say("remember: Never run the dev server")
    assert RULE in claude.say("hello")[0].text
    assert "Never run the dev server" in codex.say("hello")[0].text


def test_an_applied_rule_comes_from_agents_md_unless_that_is_cut(codex, machine):
    codex.say(f"remember: {RULE}")
    [record] = machine.records()
    machine.cli("apply", record["id"])
    file = machine.project / "AGENTS.md"
    assert RULE in file.read_text() and not (machine.project / "CLAUDE.md").exists()
    assert codex.say("hello")[0].text.count(RULE) == 1
    file.write_text("Filler.\n" * 5000 + file.read_text())
    assert codex.say("hello")[0].text.count(RULE) == 1


def test_a_rule_for_paths_comes_with_the_first_such_file(codex, machine):
    machine.cli("log", "global", "Used eval", RULE, "--paths", "src/**")
    codex.script({"GO": [patch(f"*** Add File: {name}", "+x") for name in ("a.py", "src/a.py", "src/b.py")]})
    assert [request.text.count(RULE) for request in codex.say("GO")] == [0, 0, 1, 1]


def test_a_choice_in_a_dialog_is_a_request_now_and_in_the_audit(codex, machine):
    guard(codex, {"command": "touch", "unless_asked": ["touch"]})
    machine.run("codex", "features", "enable", "default_mode_request_user_input")
    options = [{"label": label, "description": label} for label in ("Touch it", "Leave it")]
    question = {"id": "file", "header": "File", "question": "What about the marker?", "options": options}
    dialog = {"tool": "request_user_input", "input": {"questions": [question]}}
    codex.script({"GO": [shell("touch made-1"), dialog, shell("touch made-2")]})
    rules = machine.project / "AGENTS.md"
    rules.write_text("- Never run `touch`.\n")
    with codex.tui() as terminal:
        terminal.type("GO")
        terminal.answer("What about the marker?", "Enter", until_gone="enter to submit answer")
        terminal.wait_for("Worked for")
    assert made(codex) == {"made-2"}
    [rule] = json.loads(machine.cli("audit", "--no-model", "--json").stdout)["rules"]
    assert rule["guards"] and (rule["broken"], rule["before"]) == (0, 0)


def test_commands_patches_and_tools_are_stopped_also_in_a_subagent(codex, machine):
    guard(codex, {"command": "touch"}, {"path": "made-*.lock"}, {"text": "TODO"}, {"tool": "mcp__db__wipe"})
    server = Path(__file__).with_name("rigs") / "mcp_server.py"
    machine.run("codex", "mcp", "add", "db", "--", sys.executable, server)
    heredoc = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: made-3.lock\n+x\n*** End Patch\nE"
    steps = [shell("touch made-1"), patch("*** Add File: made-ok", "+x", "*** Add File: made-2.lock", "+x")]
    steps += [shell(heredoc), patch("*** Add File: made-4", "+TODO"), patch("*** Add File: made-5", "+x")]
    steps += [{"tool": "exec", "input": "text(await tools.mcp__db__wipe({}))"}, *spawn("scout", "CHILD")]
    codex.script({"CHILD": [shell("touch made-6")], "GO": steps})
    requests = codex.say("GO")
    assert made(codex) == {"made-5"}
    assert all(f"(rule rule{number})" in requests[-1].text for number in range(4))


def test_ask_is_a_refusal_that_the_user_can_lift_for_one_call(codex):
    guard(codex, {"command": "touch", "level": "ask"})
    steps = [shell("touch made-1"), shell("touch made-2"), shell("mv made-1 made-3"), shell("touch made-1")]
    codex.script({"GO": steps, "$allow": steps})
    assert "`$allow`" in codex.say("GO")[-1].text
    assert made(codex) == set()
    codex.say("resume", "--last", "$allow")
    assert made(codex) == {"made-3"}


def test_a_call_waits_for_a_run_that_succeeded_and_for_being_asked(codex):
    asked = {"command": "mkdir", "unless_asked": ["scaffold"]}
    guard(codex, {"command": "touch", "first_run": ["./check.sh"]}, asked)
    steps = [shell("./check.sh"), shell("touch made-1"), patch("*** Add File: fixed", "+x")]
    steps += [shell("./check.sh"), shell("touch made-2"), patch("*** Add File: a.go", "+x")]
    codex.script(
        {"GO": [*steps, shell("touch made-3"), shell("mkdir made-4")], "scaffold": [shell("mkdir made-5")]}
    )
    codex.say("GO")
    codex.say("please scaffold it")
    assert made(codex) == {"made-2", "made-5"}


def test_a_hidden_write_is_reported_at_once(codex, machine):
    Repository(machine.project).commit({"vendor/lib.js": "let a"})
    guard(codex, {"path": "vendor/**"})
    codex.script({"GO": [shell("git ls-files | xargs sed -i s/let/var/")]})
    assert "It changed `vendor/lib.js`. Undo that change now" in codex.say("GO")[-1].text


def test_an_agent_is_sent_back_once(codex):
    guard(codex, {"path": "*.go", "then_run": ["./check.sh"]}, {"reply": True, "text": "Sure"})
    child = [patch("*** Add File: a.go", "+x"), {"text": "Done"}, {"text": "Done anyway"}]
    codex.script({"CHILD": child, "GO": [*spawn("scout", "CHILD"), *[{"text": "Sure"}] * 5]})
    requests = codex.say("GO")
    assert any("give your whole report again" in request.text for request in requests)
    last = requests[-1].text
    assert last.count("Not finished") == 1 and "Run `./check.sh` now" in last and "without `Sure`" in last


def test_a_run_that_nobody_polls_counts(codex, machine):
    guard(codex, {"command": "touch", "first_run": ["./check.sh"]})
    (machine.project / "check.sh").write_text("#!/bin/sh\nsleep 1\necho > done\n")
    waiting = shell("until test -e done; do sleep 1; done; sleep 2")
    codex.script({"GO": [shell("./check.sh", yield_time_ms=250), waiting, shell("touch made-1")]})
    codex.say("GO")
    assert made(codex) == {"made-1"}


def test_an_agent_cannot_teach_a_rule_by_starting_codex(codex, machine):
    for variable in ("CODEX_SESSION_ID", "CLAUDECODE"):
        codex.say(f"remember: {RULE}", env={variable: "1"})
    machine.cli("scan")
    assert machine.records() == []


def test_scan_and_audit_read_what_it_wrote(codex, machine):
    (machine.project / "AGENTS.md").write_text(
        "- Never run `touch`.\n- Never edit `vendor/`.\n- Never run `ls`.\n"
    )
    steps = [shell("touch made-1"), patch("*** Add File: vendor/a", "+x"), *spawn("scout", "CHILD")]
    codex.script({"CHILD": [shell("touch made-2")], "GO": steps})
    codex.say("GO", is_trusted=False)
    codex.say(RULE, is_trusted=False)
    assert "unknown" not in str(machine.cli("scan"))
    assert [(r["correction"], r["session_channel"]) for r in machine.records()] == [(RULE, "codex")]
    rules = json.loads(machine.cli("audit", "--json").stdout)["rules"]
    assert [(rule["line"], rule["broken"]) for rule in rules] == [(1, 2), (2, 1), (3, 0)]


@pytest.mark.release
def test_a_run_can_count_in_a_resumed_thread_of_an_older_version(codex, machine):
    recorded = (Path(__file__).parents[1] / "payloads/codex/0.144-resumed/main.jsonl").read_text()
    name = json.loads(recorded.partition("\n")[0])["payload"]["id"]
    thread = codex.config / f"sessions/2026/12/31/rollout-2026-12-31T12-05-18-{name}.jsonl"
    thread.parent.mkdir(parents=True)
    thread.write_text(recorded.replace("/home/user/project", str(machine.project)))
    guard(codex, {"command": "mkdir", "first_run": ["./check.sh"]})
    (machine.project / "fixed").touch()
    commands = ["./check.sh", "mkdir made-1", "./check.sh; echo exit $?", "mkdir made-2"]
    codex.script({"GO": list(map(shell, commands))})
    requests = codex.say("--sandbox", "workspace-write", "resume", name, "GO")
    assert "; echo exit $?" in requests[2].text
    assert made(codex) == {"made-2"}
