"""Each fault in a workspace is found, and comes with its cure."""

import json
import os
import time
from pathlib import Path

import filelock
import pytest

from correction_memory import workspace as locate
from correction_memory.programs import Finding
from correction_memory.store import evidence
from correction_memory.store.layout import Layout
from correction_memory.text.times import DAY, HOUR

RULE = '{"ts": "2026-03-01T00:00:00.000Z", "issue": "var", "correction": "Use const"}\n'


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.fixture
def layout(store):
    store.layout.prepare()
    return store.layout


@pytest.fixture
def findings(cli):
    def of(check, status=None):
        # With no install there is always a failure: the hooks have no Python.
        found = [Finding(**each) for each in json.loads(cli("doctor", "--json", fails=True).out)["checks"]]
        assert all(finding.cure for finding in found if finding.status != "ok")
        return [finding for finding in found if finding.check == check and status in (None, finding.status)]

    return of


def test_a_workspace_that_was_never_used_passes_and_is_not_created(findings, workspace):
    for check in ("Workspace", "Permissions", "Lock", "Settings", "Records", "Hooks", "Faults"):
        assert [finding.status for finding in findings(check)] == ["ok"]
    assert not workspace.exists()


def test_a_recorded_workspace_that_is_gone(findings, home, monkeypatch):
    monkeypatch.delenv("CORRECTION_MEMORY_WORKSPACE")
    locate.record_workspace(str(home), str(home / "unplugged"))
    assert "unplugged is gone" in findings("Workspace", "failed")[0].detail


@pytest.mark.parametrize("other", [".correction-memory", ".openclaw/workspace"])
def test_a_second_store(findings, layout, home, other):
    write(home / other / "memory/corrections/CoderAgent.jsonl", RULE * 2)
    [finding] = findings("Second store", "warning")
    assert f"2 corrections left behind in {home / other}" in finding.detail
    assert "export" in finding.cure


def test_a_file_where_the_store_should_be(findings, workspace):
    write(workspace / "memory", "")
    assert "is a file" in findings("Permissions", "failed")[0].detail


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs file modes that bind this user")
def test_a_read_only_store(findings, layout):
    os.chmod(layout.state, 0o500)
    assert "chmod u+rwX" in findings("Permissions", "failed")[0].cure


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_folder_that_others_can_read(findings, layout):
    os.chmod(layout.state, 0o755)
    assert "chmod 700" in findings("Permissions", "warning")[0].cure


def test_a_held_lock(findings, layout):
    with filelock.FileLock(layout.lock):
        assert findings("Lock", "failed")
    assert findings("Lock", "ok")


def test_a_misspelt_setting(findings, layout):
    write(layout.settings, "auto_stor = true\n")
    assert "`auto_store`" in findings("Settings", "failed")[0].detail


def test_an_unreadable_line_is_named_and_kept(findings, layout):
    file = Path(layout.rules, "CoderAgent.jsonl")
    write(file, RULE + "{oops\n")
    assert "CoderAgent.jsonl:2" in findings("Records", "failed")[0].detail
    assert file.read_text() == RULE + "{oops\n"


def test_a_file_that_cannot_be_opened_stops_no_other_check(findings, layout):
    os.mkdir(layout.faults)
    assert findings("Faults", "failed") and findings("Lock", "ok")


def test_when_each_hook_last_ran(findings, layout):
    evidence.beat(layout, "claude-prompt")
    earlier = time.time() - 3.5 * HOUR
    os.utime(Path(layout.heartbeats, "claude-prompt"), (earlier, earlier))
    assert [finding.detail for finding in findings("Hooks")] == ["claude-prompt last ran 3 hours ago"]


def test_only_recent_faults_are_shown_and_they_cannot_drive_the_terminal(findings, layout):
    evidence.log_fault(layout, time.time() - 30 * DAY, "claude-tool", "long ago")
    evidence.log_fault(layout, time.time(), "claude-prompt", "disk full \x1b[2J")
    [finding] = findings("Faults", "warning")
    assert "disk full" in str(finding) and "\x1b" not in str(finding)


def test_faults_that_could_not_be_logged_in_the_workspace(findings, workspace, home):
    evidence.log_fault(Layout(locate.state_home(str(home))), time.time(), "claude-prompt", "read-only store")
    assert "read-only store" in findings("Faults", "warning")[0].detail


def test_a_missing_git_is_named(findings, monkeypatch):
    assert findings("Git", "ok")
    monkeypatch.setenv("PATH", "")
    assert "git is not on PATH" in findings("Git", "warning")[0].detail


def test_a_wheel_that_was_only_pip_installed_is_told_to_run_install(cli, monkeypatch):
    monkeypatch.setattr("correction_memory.setup.bundle.is_in_wheel", lambda: True)
    printed = cli("doctor", fails=True).out
    assert "not set up yet" in printed and "correction-memory.toml" in printed
