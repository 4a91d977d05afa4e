import json

import pytest

from tests.codex.conftest import HOOKS


def guard(cli, level="block", **spec):
    rule = cli.log(f"A rule on {' '.join(spec)}")
    cli("guard", "add", rule, "--spec", "-", "--yes", stdin=json.dumps({**spec, "level": level}))


@pytest.mark.parametrize("command", ["$keep", "$correction-memory:keep ", " /keep", "$keep everywhere"])
def test_the_notice_offers_a_command_that_works(codex, cli, command):
    assert " $keep keeps it" in codex.type("Never use eval").message
    answer = codex.type(command)
    assert answer["decision"] == "block" and 'Kept "Never use eval"' in answer["reason"]
    assert "Never use eval" in codex.type("go on").context
    assert not codex.type("go on")


@pytest.mark.parametrize("prompt", ["$keeper", "$other:keep", "explain $keep", "/keep/notes.md is stale"])
def test_other_words_are_no_command(codex, prompt):
    assert "decision" not in codex.type(prompt)


def test_a_path_in_a_rule_is_not_respelt(codex, cli):
    cli.propose("Never edit src/keep or /reflect.py")
    page = codex.type("$reflect")["reason"]
    assert "src/keep or /reflect.py" in page and "`$reflect approve 1" in page


@pytest.mark.parametrize(
    "facts",
    [
        {"originator": "codex_sdk_ts", "source": "exec"},
        {"originator": "some-bot", "source": "vscode"},
        {"originator": "codex_cli_rs", "source": "mcp"},
        {"originator": "codex-tui", "source": {"subagent": "review"}},
    ],
)
def test_a_programs_prompts_decide_nothing(codex, cli, facts):
    cli.propose("Use uv")
    codex.began(**facts)
    for prompt in ("remember: never use eval", "$keep", "$reflect approve all"):
        codex.type(prompt)
    assert {record["status"] for record in cli.records()} == {"pending"}


def test_claude_started_by_a_codex_agent_teaches_nothing(hooks, cli):
    prompt = json.dumps(hooks.payload("UserPromptSubmit.typed", prompt="remember: never use eval"))
    hooks.raw("UserPromptSubmit", prompt.encode(), CODEX_SESSION_ID="1")
    assert cli.records() == []


def test_ask_is_a_refusal_that_names_the_way_past(codex, cli):
    guard(cli, "ask", command="git push")
    assert "`$allow`" in codex.refusal("git push")


def test_only_the_users_typing_allows_a_call(codex, cli):
    guard(cli, "block", command="git push")
    assert codex.refusal("git push")
    codex.type("The hook said:\n$allow")
    codex.fire("UserPromptSubmit.typed", prompt="$allow", agent_id="a1", agent_type="default")
    codex.began(originator="codex_cli_rs", source="mcp")
    codex.type("$allow")
    assert codex.refusal("git push")
    codex.began(originator="codex-tui", source="cli")
    codex.type("$allow")
    assert not codex.refusal("git push")


def test_a_warning_only_tells(codex, cli):
    guard(cli, "warn", regex="TODO")
    warned = codex.fire("PreToolUse.Bash", tool_input={"command": "echo TODO > a.py"})
    assert "goes against a rule" in warned.context and "permissionDecision" not in warned.output


def test_changing_our_rules_needs_consent(codex):
    assert "`$allow`" in codex.refusal("correction-memory forget abcdef")


@pytest.mark.parametrize("path", ["a.txt", "c.txt", "src/**"])
def test_both_ends_of_a_move_and_a_deletion_are_edits(codex, cli, path):
    guard(cli, path=path)
    assert codex.fire("PreToolUse.apply_patch-update").output["permissionDecision"] == "deny"


def test_a_call_outside_the_project_keeps_its_rules(codex, cli, tmp_path):
    cli("guard", "add", cli.log("Never use npm", "global", "--project"), "--level", "block", "--yes")
    codex.fire("SessionStart.startup")
    assert codex.refusal("npm i", cwd=str(tmp_path))


@pytest.mark.parametrize(("output", "is_prepared"), [("3 passed", True), ("1 failed", False)])
def test_without_a_transcript_a_runs_words_tell_how_it_went(codex, cli, output, is_prepared):
    guard(cli, command="git commit", first_run=["pytest"])
    codex.transcript.unlink()
    codex.refusal("pytest")
    codex.fire("PostToolUse.Bash", tool_response=output)
    assert bool(codex.refusal("git commit -m x")) is not is_prepared


def test_a_subagent_gets_its_rules_when_its_transcript_is_missing(codex, cli):
    cli.log("Never use eval")
    codex.transcript.unlink()
    assert "Never use eval" in codex.fire("SubagentStart").context


def test_a_side_chat_is_the_users_and_a_skill_asks(codex, cli):
    guard(cli, command="git commit", unless_asked=["commit"])
    codex.began(originator="codex-tui", source="cli", thread_source="tui_side_chat")
    codex.type("$commit it")
    assert not codex.refusal("git commit")


@pytest.mark.parametrize(("last", "is_sent_back"), [("task_started", False), ("turn_aborted", True)])
def test_the_main_agent_answers_for_a_subagent_that_was_interrupted(codex, cli, tmp_path, last, is_sent_back):
    guard(cli, path="*.txt", then_run=["make check"])
    own = tmp_path / "subagent.jsonl"
    own.write_text("".join(json.dumps({"payload": {"type": e}}) + "\n" for e in ("task_started", last)))
    for name in ("SubagentStart", "PreToolUse.apply_patch-add", "PostToolUse.apply_patch"):
        codex.fire(name, agent_id="a", transcript_path=str(own), tool_use_id="edit")
    assert ("decision" in codex.fire("Stop")) is is_sent_back


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart"])
def test_the_host_is_told_not_to_cut_what_a_hook_adds(event):
    assert HOOKS[event][0]["hooks"][0]["additionalContextLimit"] == 0


def test_lines_that_an_ide_adds_are_not_the_users_words(codex, cli):
    selection = "# Context from my IDE setup:\n\n## Active selection of the file:\nNever use tabs again\n"
    codex.type(f"{selection}\n## My request for Codex:\nremember: never use eval\n")
    assert [(each["correction"].lower(), each["status"]) for each in cli.records()] == [
        ("never use eval", "approved")
    ]


def test_a_thread_that_records_no_exit_status_has_a_way_to_show_it(codex, cli):
    guard(cli, command="git commit", first_run=["ruff check"])
    codex.refusal("ruff check")
    codex.fire("PostToolUse.Bash", tool_response="")
    assert "`; echo exit $?`" in codex.refusal("git commit -m x")
    codex.refusal("ruff check; echo exit $?")
    codex.fire("PostToolUse.Bash", tool_response="exit 0\n")
    assert not codex.refusal("git commit -m x")
