import os
import shutil
import sys
import time

import pytest

from correction_memory.context import Context
from correction_memory.history import scan as scanning
from correction_memory.hosts import HOSTS
from correction_memory.store.store import Store
from correction_memory.text.times import to_seconds
from tests.support.seeding import everything_under, make_repository, write_settings
from tests.support.transcripts import typed

UV, PUSH = "No, use uv instead of pip.", "Never force-push to main."


def counts(records):
    return [record["count"] for record in records]


def forget_progress(workspace):
    state = workspace / "memory" / "corrections" / ".state"
    shutil.rmtree(state / "cache")
    (state / "scanned.jsonl").unlink(missing_ok=True)


def test_a_finding_is_pending_with_its_project_its_time_and_a_fresh_week(past, cli, project):
    said = typed(UV, days_ago=200, cwd=str(project / "src"))
    past.add(said)

    [record] = cli.json("scan")

    assert (record["status"], record["source"], record["context"]) == ("pending", "scan", UV)
    assert (record["project"], record["ts"]) == (str(project), said["timestamp"])
    assert to_seconds(record["renewed_at"]) == pytest.approx(time.time(), abs=600)


def test_nothing_goes_live(past, cli, workspace):
    write_settings(workspace, "auto_store = true")
    past.add(typed("remember: use tabs"), typed("Correction: use uv, not pip"))
    assert [record["status"] for record in cli.json("scan")] == ["pending", "pending"]
    assert cli("preamble", "main").out == ""


def test_outside_git_the_project_is_where_the_session_began(past, cli, tmp_path):
    past.add(typed("hello", cwd=str(tmp_path / "notes")), typed(UV, cwd=str(tmp_path / "notes" / "drafts")))
    assert cli.json("scan")[0]["project"] == str(tmp_path / "notes")


def test_repeats_are_counted_and_lead(past, cli):
    past.add(typed(UV, days_ago=9), typed(PUSH))
    past.add(typed(UV.lower(), days_ago=8), session="second")
    assert counts(cli.json("scan")) == [2, 1]
    assert counts(cli.json("reflect")["corrections"]) == [2, 1]


def test_two_projects_keep_their_own(past, cli, tmp_path):
    past.add(typed(UV), typed(UV, cwd=str(make_repository(tmp_path / "web"))))
    assert counts(cli.json("scan")) == [1, 1]


def test_rows_copied_into_another_session_count_once(past, cli):
    said = typed(UV)
    past.add(said)
    past.add(said, session="resumed")
    cli("scan")
    past.add({**said, "uuid": "new", "forkedFrom": {"messageUuid": said["uuid"]}}, session="forked")
    cli("scan")
    assert counts(cli.records()) == [1]


def test_a_second_run_adds_nothing_even_without_its_notes(past, cli, workspace):
    past.add(typed(UV), typed(UV), typed(PUSH))
    cli("scan")
    before = cli.records()

    assert "Nothing new" in cli("scan").err
    forget_progress(workspace)
    assert cli.json("scan") == []
    assert cli.records() == before


def test_only_what_is_new_is_read_and_it_adds_to_the_count(past, cli):
    past.add(typed(UV), typed("hello"))
    cli("scan")
    past.add(typed(UV))
    assert "Scanned 1 prompt in 1 session" in cli("scan").err
    assert counts(cli.records()) == [2]


def test_what_the_hook_caught_is_not_counted_again(past, cli, hooks):
    for prompt in (UV, UV, "remember: use tabs"):
        hooks.type(prompt)
        past.add(typed(prompt, days_ago=0))
    before = cli.records()

    assert cli.json("scan") == []
    assert cli.records() == before


def test_a_capture_that_the_review_gave_to_another_agent_stays_there(past, cli, hooks):
    hooks.type(UV)
    past.add(typed(UV, days_ago=0))
    cli("approve", cli.records()[0]["id"], "--agent", "Explore")
    assert cli.json("scan") == []


@pytest.mark.parametrize("caught_by_hook", [False, True])
@pytest.mark.parametrize("decision", [["reject"], ["approve"], ["modify", "Use rye."], ["forget", "--purge"]])
def test_a_decision_stands(decision, caught_by_hook, past, cli, hooks, workspace):
    past.add(typed(UV))
    hooks.type(UV) if caught_by_hook else cli("scan")
    cli(decision[0], cli.records()[0]["id"], *decision[1:])
    before = cli.records()

    past.add(typed(UV))
    forget_progress(workspace)

    assert cli.json("scan") == []
    assert cli.records() == before


def test_a_purged_rule_does_not_return_as_context(past, cli, workspace):
    past.add(typed(PUSH))
    cli("forget", cli.json("scan")[0]["id"], "--purge")
    past.add(typed(f"{PUSH} Always use tabs instead of spaces."))

    assert len(cli.json("scan")) == 1
    assert b"force-push" not in everything_under(workspace)


def test_a_line_deleted_by_hand_stays_deleted(past, cli, workspace):
    past.add(typed(UV))
    cli("scan")
    state = workspace / "memory" / "corrections" / ".state"
    (state / "pending.jsonl").write_text("")
    shutil.rmtree(state / "cache")
    assert cli.json("scan") == []


def test_days_limits_a_scan_and_a_wider_one_finds_the_rest(past, cli):
    past.add(typed(UV, days_ago=20), typed(PUSH, days_ago=2))
    assert [record["context"] for record in cli.json("scan", "--days", 7)] == [PUSH]
    assert [record["context"] for record in cli.json("scan")] == [UV]


def test_a_new_pattern_is_tried_on_old_sessions(past, cli, workspace):
    past.add(typed("the walrus is in the garden"))
    assert cli.json("scan") == []
    write_settings(workspace, 'patterns = ["walrus"]')
    assert len(cli.json("scan")) == 1


def test_an_interrupted_scan_goes_on_where_it_stopped(past, cli, workspace, monkeypatch):
    monkeypatch.setattr(scanning, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(scanning, "_READING_PER_SAVING", 0)
    past.add(*(typed(UV) for _ in range(10)))

    def interrupt(report):
        if report.prompts == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scanning.Scan(Store(str(workspace), time.time), watch=interrupt).run(Context(HOSTS).histories())

    assert counts(cli.records()) == [4]
    assert "Scanned 6 prompts" in cli("scan").err
    assert counts(cli.records()) == [10]


def test_secrets_and_terminal_codes_go_nowhere(past, cli, workspace):
    secret = "ghp_" + "a1B2" * 9
    past.add(typed(f"Never use the token {secret} \x1b[31m in tests."))
    printed = cli("scan").out
    assert "Never use" in printed
    assert "\x1b" not in printed
    assert secret.encode() not in printed.encode() + everything_under(workspace)


def test_paths_replace_the_hosts_history(past, cli, tmp_path):
    past.add(typed(UV))
    elsewhere = shutil.move(past.add(typed(PUSH), b"{oops\n", session="other"), tmp_path / "saved.txt")
    assert "Skipped 1 damaged line." in cli("scan", elsewhere, elsewhere).err
    assert [record["context"] for record in cli.records()] == [PUSH]


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["gone"], "gone does not exist"), (["--days", 0], "above 0")]
)
def test_bad_arguments(arguments, cause, cli):
    assert cause in cli("scan", *arguments, fails=True).err


def test_no_history_is_no_error(cli, workspace):
    assert "no past sessions" in cli("scan").err
    assert not workspace.exists()


def test_reflect_scans_and_keeps_its_other_flags(past, cli, hooks):
    past.add(typed(UV), typed("Use uv, not pip."))
    answer = hooks.type("/reflect --scan-history --dedupe").message
    assert answer.startswith("Scanned 2 prompts in 1 session: 2 new corrections.")
    assert "Similar Corrections" in answer


def test_reflect_scans_nothing_if_another_flag_is_wrong(past, cli, hooks):
    past.add(typed(UV))
    assert "`--dedupe`?" in hooks.type("/reflect --scan-history --dedoop").message
    assert cli.records() == []


def test_progress_shows_on_a_terminal_only(past, cli):
    pexpect = pytest.importorskip("pexpect")
    past.add(typed(UV))
    terminal = {**os.environ, "TERM": "xterm"}
    assert b"Scanning: 1 of 1" in pexpect.run(
        f'"{sys.executable}" -m correction_memory scan', 120, env=terminal
    )
    past.add(typed(PUSH))
    assert "Scanning" not in cli("scan").err


@pytest.mark.parametrize("edit", [lambda text: "", lambda text: text.replace("sign", "squash")])
def test_what_the_hook_caught_is_not_added_after_a_hand_edit(past, cli, hooks, project, workspace, edit):
    hooks.type("remember: always sign commits")
    past.add(typed("remember: always sign commits", cwd=str(project)))
    rules = workspace / "memory/corrections/global.jsonl"
    rules.write_text(edit(rules.read_text()))
    assert cli.json("scan") == []


def test_a_folder_that_cannot_be_listed_is_reported(cli, tmp_path, monkeypatch):
    closed, scandir = tmp_path / "sessions/closed", os.scandir
    closed.mkdir(parents=True)

    def refusing(path):
        if str(path) == str(closed):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert f"Cannot read {closed}" in cli("scan", closed.parent, fails=True).err


@pytest.mark.parametrize("name", ["5f2c.jsonl", "openclaw-agent.sqlite"])
def test_openclaws_files_are_met_with_the_way_to_scan_them(cli, tmp_path, name):
    (folder := tmp_path / "agents").mkdir()
    (folder / name).write_text('{"type": "session", "version": 3, "id": "5f2c", "timestamp": "2026-01-01"}\n')
    for path in (folder, folder / name):
        assert "`correction-memory scan` with no path" in cli("scan", path, fails=True).err
