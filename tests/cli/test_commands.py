import json
import os
import subprocess
import sys

import pytest

from tests.support.seeding import tracker_line, write_rules


def test_log_says_who_where_and_until_when(cli, project):
    result = cli("log", "CoderAgent", "Used ESM", "Use require()", "--channel", "discord", "--json")
    record = json.loads(result.out)
    assert (record["status"], record["session_channel"], record["project"]) == ("approved", "discord", None)
    assert f"for CoderAgent, everywhere, until {record['expires_at'][:10]}" in result.err


def test_logging_again_renews_and_another_scope_is_another_rule(cli, project):
    first = cli.log("Use uv.", "CoderAgent")
    assert cli.log("use  UV", "coderagent") == first != cli.log("Use uv", "CoderAgent", "--project")
    assert cli.record(first)["count"] == 2


def test_a_proposal_belongs_to_the_project_and_never_renews_or_revives_a_rule(cli, project, workspace):
    assert cli.record(cli.propose("Use ruff"))["project"] == str(project)
    assert cli.record(cli.propose("Be brief", "--target", "preference"))["project"] is None
    write_rules(workspace, "global", tracker_line("Live", 20) + tracker_line("Lapsed", 40))
    live, lapsed = (cli.record(cli.propose(text, "--everywhere")) for text in ("Live", "Lapsed"))
    assert (live["renewed_at"], live["count"], lapsed["status"]) == (None, 1, "pending")


def test_list_and_stats(cli, workspace):
    write_rules(workspace, "qa", tracker_line("Lapsed", 31))
    cli.log("Live", "qa")
    cli("reject", cli.propose("Rejected"), "--reason", "one-off")
    cli.propose("Pending", "--target", "skill")

    def listed(*flags):
        return [record["correction"] for record in cli.json("list", *flags)]

    assert listed() == ["Pending", "Live"]
    assert listed("--all") == ["Pending", "Rejected", "Live", "Lapsed"]
    assert listed("--status", "EXPIRED") == ["Lapsed"] == listed("--all", "--agent", "QA")[1:]
    assert listed("--target", "skill") == ["Pending"] == listed("--limit", "1")
    assert cli.json("stats") == {
        "total": 4,
        "pending": 1,
        "approved": 1,
        "rejected": 1,
        "applied": 0,
        "expired": 1,
    }


def test_approve_takes_a_prefix_changes_the_audience_and_revives(cli, project, workspace):
    rule = cli.propose("Use uv")
    cli("approve", rule[:5], "--everywhere", "--agent", "qa")
    assert "Use uv" in cli("preamble", "qa").out and cli("preamble", "--task", "debug").out == ""
    write_rules(workspace, "old", tracker_line("Lapsed", 60))
    cli("approve", cli.records("--status", "expired")[0]["id"])
    assert "Lapsed" in cli("preamble", "old").out


def test_a_batch_with_one_bad_id_changes_nothing(cli):
    rule = cli.propose("Use uv")
    cli("approve", rule, "fffffff", fails=True)
    assert cli.record(rule)["status"] == "pending"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "a", "", " "], "empty"),
        (["log", "a", "", "x" * 2001], "2,000"),
        (["log", "a" * 65, "", "x"], "64"),
        (["log", "", "", "x"], "name"),
        (["log", "a", "", "x", "--project", "--everywhere"], "give one"),
        (["log", "a", "", "x", "--project"], "no project"),
        (["propose", "x", "--target", "disk"], "skill, agent, memory, preference"),
        (["list", "--status", "nice"], "pending"),
        (["list", "--limit", "many"], "--help"),
        (["why", ""], "Say which rule"),
        (["undo"], "nothing to undo"),
        (["preamble"], "--task"),
        (["aprove"], "No such command"),
    ],
)
def test_a_failure_is_one_line_on_stderr(cli, arguments, cause):
    result = cli(*arguments, fails=True)
    assert result.out == "" and result.err.count("\n") == 1 and cause in result.err


def test_pages(cli, workspace):
    write_rules(
        workspace, "a", "".join(tracker_line(f"Rule {n}", n / 100, status="pending") for n in range(55))
    )
    first = cli.json("reflect")
    assert (len(first["corrections"]), first["more"], first["corrections"][0]["correction"]) == (
        20,
        35,
        "Rule 0",
    )
    assert "35 more" in cli("reflect").out and "5 more" in cli("reflect", "--all").out
    assert "**#41**" in cli("reflect", "--page", "3").out


def test_approving_a_group_delivers_it_once_with_its_count(cli):
    same = [
        cli.propose(text)
        for text in ("use uv not pip", "stop using pip, we're on uv", "use uv instead of pip")
    ]
    opposite, _ = cli.propose("use pip not uv"), cli.propose("use uv, never pip", "--target", "skill")
    review = cli.json("reflect", "--dedupe")
    assert [sorted(group["ids"]) for group in review["groups"]] == [sorted(same)]
    assert {"ids": [opposite, same[0]]} in review["conflicts"]
    cli("approve", *same)
    assert cli("preamble", "a").out.count("**Correction:**") == 1
    lead = max(cli.records("--status", "approved"), key=lambda record: record["count"])
    assert (lead["count"], cli.json("stats")["approved"]) == (3, 3)
    cli("forget", lead["id"])
    assert cli("preamble", "a").out == ""


def test_approving_an_opposite_offers_to_retire_the_older_and_does_not(cli):
    older = cli.log("use npm, not pnpm")
    assert "correction-memory forget R1" in cli("approve", cli.propose("use pnpm, not npm")).err
    assert cli.record(older)["status"] == "approved"


def test_detect_stores_nothing_and_keeps_its_lines_in_step(cli, workspace):
    lines = '{"text": "no, use pnpm not npm"}\noops\n{"text": "thanks", "prev": "Done."}\n'
    result = cli("detect", "--jsonl", stdin=lines, fails=True)
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert [row["captured"] for row in rows] == [True, False, False] and "line 2" in result.err
    assert "captured: true" in cli("detect", "Never use eval").out and not workspace.exists()


def test_a_drafted_guard_needs_the_users_say(cli, project):
    rule = cli.log("Use pnpm, not npm")
    assert "--yes" in cli("guard", "add", rule).err and cli.json("guard", "list") == []
    cli("guard", "add", rule, "--yes")
    assert cli.json("guard", "test", "npm i") == {"level": "ask", "ids": [rule]}
    cli("guard", "add", rule, "--command", "npm", "--level", "block")
    assert [row["guard"] for row in cli.json("guard", "list")] == [{"level": "block", "command": "npm"}]
    cli("guard", "remove", rule)
    assert cli("guard", "test", "npm i").out == "No guard objects.\n"
    cli("guard", "add", cli.propose("Never run yarn"), "--command", "yarn", fails=True)
    cli("guard", "add", rule, "--regex", "(", fails=True)


def test_output_is_utf8_in_any_locale(cli):
    cli.log("用中文回答")
    command = [sys.executable, "-m", "correction_memory", "preamble", "a"]
    printed = subprocess.run(command, env={**os.environ, "PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert "用中文回答".encode() in printed.stdout


def test_undoing_a_pin_claims_no_change_of_status(cli):
    rule = cli.log("Use uv")
    cli("pin", rule)
    assert 'R1 is as it was: "Use uv"' in cli("undo").err
    assert not cli.record(rule)["pinned"]


@pytest.mark.parametrize("package, command", [("tomlkit", "share"), ("markdown_it", "audit")])
def test_a_package_that_an_older_environment_lacks_is_named_with_the_cure(cli, project, package, command):
    (project / "CLAUDE.md").write_text("- Never use npm\n")
    arguments = [cli.log("Use uv", "global", "--project")] if command == "share" else []
    program = f"import sys; sys.modules[{package!r}] = None; import correction_memory.__main__"

    result = subprocess.run(
        [sys.executable, "-c", program, command, *arguments], capture_output=True, text=True
    )

    assert result.returncode == 1
    assert package in result.stderr and "`correction-memory install`" in result.stderr


@pytest.mark.parametrize("ending", [["npm", "audit"], ["npm audit"]])
@pytest.mark.parametrize("command", ["keep", "reword R1", "modify R1", "reflect reword R1"])
def test_unquoted_words_are_stored_as_typed(cli, command, ending):
    cli("keep", "Sort the imports")
    cli(*command.split(), *["Use", "pnpm,", "not", "npm,", "except", "for"], *ending)
    assert cli.json("list")[0]["correction"] == "Use pnpm, not npm, except for npm audit"


def test_an_unquoted_reason_is_stored_as_typed(cli):
    rule = cli.propose("Use uv")
    cli("reject", rule, "because", "wrong", "except", "in", "CI")
    assert cli.record(rule)["rejection_reason"] == "wrong except in CI"
