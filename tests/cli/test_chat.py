"""`/reflect` in Claude Code: the prompt hook passes the arguments on, and the helper answers."""

import pytest

from tests.support.claude_hooks import REPOSITORY
from tests.support.commands import as_toml
from tests.support.seeding import tracker_line, write_rules


@pytest.fixture
def reflect(hooks, cli):
    def run(arguments=""):
        hooks.type(f"/reflect {arguments}")
        return cli("chat", "start", hooks.session).out

    return run


def send(cli, *decisions, **options):
    return cli("chat", "decide", "first", stdin=as_toml(decisions), **options)


def test_numbers_keep_their_meaning_when_a_capture_arrives(reflect, cli):
    older, newer = cli.propose("Use uv"), cli.propose("Sign commits")
    reflect()
    late = cli.propose("Came later")
    assert "Correction #1 approved." in reflect("approve 1, reject the rest")
    assert [cli.record(key)["status"] for key in (newer, older, late)] == ["approved", "rejected", "pending"]


def test_numbers_mean_nothing_before_a_list_was_shown(reflect, cli):
    cli.propose("Use uv")
    answer = reflect("approve 1")
    assert answer.startswith("Not done") and "**#1**" in answer and cli.json("stats")["pending"] == 1


def test_the_arguments_are_used_once(reflect, cli):
    cli.log("Use uv")
    cli.log("Sign commits")
    assert "Undid" in reflect("undo")
    assert "Undid" not in cli("chat", "start", "first").out


def test_more_skips_nothing_after_decisions(reflect, workspace):
    write_rules(
        workspace, "a", "".join(tracker_line(f"Rule {n}.", n / 100, status="pending") for n in range(45))
    )
    reflect()
    reflect("reject 1-5")
    assert '"Rule 20."' in reflect("more")
    assert '"Rule 25."' in reflect("more")


def test_one_batch_words_pins_retires_and_is_undone_as_one(reflect, cli):
    older = cli.log("use npm, not pnpm")
    cli.propose("make it blue")
    cli.propose("use pnpm, not npm")
    before = cli.records()
    reflect()
    keeper = {
        "action": "approve",
        "ids": ["1"],
        "text": "Use pnpm instead of npm.",
        "pin": True,
        "retire": True,
    }
    assert f"Retired {older}" in send(cli, keeper, {"action": "reject", "ids": ["2"]}).out
    [rule] = cli.records("--status", "approved")
    assert (rule["correction"], rule["expires_at"]) == ("Use pnpm instead of npm.", None)
    cli("undo")
    assert cli.records() == before


def test_a_near_match_can_be_counted_as_a_repeat(reflect, cli):
    rule = cli.log("use uv not pip")
    cli.propose("stop using pip, we're on uv")
    assert "Repeats or amends this rule?" in reflect()
    reflect("repeat 1")
    assert (cli.record(rule)["count"], cli.json("stats")["pending"]) == (2, 0)


def test_a_bad_batch_changes_nothing(reflect, cli):
    cli.propose("Use uv")
    reflect()
    error = send(cli, {"action": "approve", "ids": ["1"]}, {"action": "bless", "ids": ["1"]}, fails=True).err
    assert "Nothing was changed" in error and cli.json("stats")["pending"] == 1


def test_the_example_in_the_command_file_works(reflect, cli):
    for text in ("One", "Two", "Three"):
        cli.propose(text)
    reflect()
    example = (REPOSITORY / "commands/reflect.md").read_text().split("END_OF_BATCH")[1].lstrip("'")
    assert "- Approved: 1\n- Rejected: 2" in cli("chat", "decide", "first", stdin=example).out


def test_replay_turns_no_guard_on(cli):
    decision = {"action": "guard", "ids": [cli.log("Use pnpm, not npm")]}
    assert "ask on running `npm`" in cli("chat", "replay", "first", stdin=as_toml([decision])).out
    assert cli.json("guard", "list") == []


def test_no_command_pastes_arguments_into_a_shell_line_or_is_open_to_the_model():
    for command in (REPOSITORY / "commands").iterdir():
        lines = command.read_text(encoding="utf-8").splitlines()
        assert "disable-model-invocation: true" in lines and len(lines) <= 105
        assert [line for line in lines if "launch.sh" in line and "$ARGUMENTS" in line] == []
