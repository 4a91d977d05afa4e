"""`/keep` and `/reflect` in the real Claude Code, with its Bash sandbox on."""

import json
import shutil

import pytest

from tests.support.claude_chat import helper_call
from tests.support.machine import wait_until
from tests.support.seeding import make_repository, tracker_line

REFLECT = "Help the user review their captured corrections"  # In commands/reflect.md.
MODES = ("auto", "manual", "acceptEdits", "plan", "dontAsk", "bypassPermissions")


@pytest.fixture
def sandboxed(claude):
    for program in ("bwrap", "socat"):
        claude.machine.add_program(program, shutil.which(program) or pytest.skip(f"needs {program}"))
    path = claude.config / "settings.json"
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    path.write_text(json.dumps({**json.loads(path.read_text()), "sandbox": sandbox}))
    return claude


def send(claude, text):
    command = helper_call(text, claude.machine.bundle)
    return {"tool": "Bash", "input": {"command": command, "description": "Send the batch"}}


def ask(*questions):
    asked = [
        {
            "question": question,
            "header": "Review",
            "options": [{"label": label, "description": label} for label in labels],
            "multiSelect": False,
        }
        for question, labels in questions
    ]
    return {"tool": "AskUserQuestion", "input": {"questions": asked}}


def statuses(claude):
    return {record["correction"]: record["status"] for record in claude.machine.records()}


@pytest.mark.parametrize("mode", MODES)
def test_keep_reflect_and_a_batch_in_every_mode(sandboxed, mode):
    claude, flags = sandboxed, ["--permission-mode", mode]
    if mode == "bypassPermissions":
        claude.machine.env["IS_SANDBOX"] = "1"  # The host refuses this mode to root otherwise.
    for wording in ("Sign commits", "Quote all paths"):
        claude.machine.cli("propose", wording)
    claude.script({REFLECT: [send(claude, "approve 1")]})
    *_, after = claude.say("/reflect", *flags)
    assert "Correction #1 approved." in after.text
    claude.script({})
    claude.say("/reflect reject 2", "-c", *flags)
    claude.say("/keep everywhere: Never use eval", "-c", *flags)
    assert statuses(claude) == {
        "Quote all paths": "approved",
        "Sign commits": "rejected",
        "Never use eval": "approved",
    }


def test_a_batch_after_the_review_changes_nothing(claude):
    claude.machine.cli("propose", "Use uv")
    claude.script({"GO ON": [send(claude, "approve 1")]})
    claude.say("/reflect")
    *_, after = claude.say("GO ON", "-c", "--allowedTools", "Bash")
    assert "only in a turn that the user began" in after.text and statuses(claude) == {"Use uv": "pending"}


def test_a_review_sends_the_model_no_word_of_another_project(claude):
    other = make_repository(claude.machine.root / "web")
    claude.say("no, use the zebra queue instead of cron", cwd=other)
    claude.say("remember: never deploy the zebra service on Fridays", cwd=other)
    claude.machine.cli("propose", "Deploy with make")
    side_calls = len(claude.side_calls())
    requests = [*claude.say("/reflect"), *claude.say("/reflect search deploy", "-c")]
    assert "Deploy with make" in requests[0].text and "1 pending in other projects" in requests[0].text
    assert not any("zebra" in request.text for request in [*requests, *claude.side_calls()[side_calls:]])


def test_twenty_items_take_sixty_lines_and_two_rounds(sandboxed, tmp_path):
    claude = sandboxed
    lines = (tracker_line(f"never use the library number {n} in this code", n / 100) for n in range(20))
    (tmp_path / "global.jsonl").write_text("".join(lines))
    claude.machine.cli("import", tmp_path / "global.jsonl")
    lines = [f"approve {number}: Never import lib{number}." for number in range(1, 7)]
    first = ask(("Reject the one-offs?", ["Yes", "No"]))
    second = ask(("Keep the others?", ["Yes", "No"]))
    batch = send(claude, "\n".join([*lines, "approve 7-12", "reject 13-20 because one-off"]))
    claude.script({REFLECT: [first, second, batch, {"text": "REVIEW DONE"}]})
    with claude.tui() as terminal:
        terminal.type("/reflect")
        terminal.answer("Reject the one-offs?", "Enter")
        terminal.wait_for("Keep the others?")
        terminal.answer("Keep the others?", "Enter")
        terminal.wait_for("REVIEW DONE")  # A permission prompt would have stopped it here.
        screen = terminal.screen()
    review = screen[screen.index(":reflect") : screen.index("REVIEW DONE")]
    print(f"The review took {len(review.splitlines())} lines.")
    assert "#20" in review and len(review.splitlines()) <= 60
    assert list(statuses(claude).values()).count("approved") == 12


def test_living_with_rules_in_the_terminal(sandboxed):
    claude = sandboxed
    (claude.machine.project / "src/api").mkdir(parents=True)
    with claude.tui() as terminal:

        def say(line, answer):
            turns = len(claude.requests())
            terminal.type(line)
            terminal.wait_for(answer)
            wait_until(lambda: len(claude.requests()) > turns, "the model's turn")

        say("no, use pnpm not npm", "not kept yet")
        say("/keep everwhere", "Did you mean `/keep everywhere`?")
        say("/keep everywhere", "`/keep guarded`")
        say("you used npm again", "Counted as a repeat")
        say("/keep guarded", "Guard: ")
        say("/keep for src/api: Never use emojis", "on src/api/**")
        say("/reflect list", 'R1 "use pnpm not npm"')
        say("/reflect why R1", "Said again:")
        say("/reflect forget the emoji rule", "is no longer delivered")
        say("/keep pinned: Be careful with releases", "It is pinned.")
        say("Never use eval", 'Noted "Never use eval"')
        say("/reflect", "Pending Corrections (1)")
    rules = {rule["correction"]: rule["guards"] for rule in claude.machine.records("--status", "approved")}
    assert sorted(rules) == ["Be careful with releases", "use pnpm not npm"] and rules["use pnpm not npm"]
