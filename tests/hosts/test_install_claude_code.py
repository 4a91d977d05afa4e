"""Registering with the real Claude Code, by each route."""

import json
import shutil
from pathlib import Path

import pytest

from correction_memory.setup import state
from tests.support.downloads import REPOSITORY
from tests.support.installs import CORRECTION, append, commit_all, copy_of_repository, files_under
from tests.support.machine import wait_until

PLUGIN = "correction-memory@correction-memory"
GIT_SERVER = Path(__file__).parent / "rigs" / "git_server.py"


def registrations(claude):
    return [plugin for plugin in claude.plugins() if plugin["id"].startswith("correction-memory@")]


def times_delivered(claude, rule):
    return claude.say("Hello")[0].text.count(rule)


@pytest.fixture
def source(bare_claude):
    return copy_of_repository(bare_claude.machine.root / "down loads")


@pytest.fixture
def git_url(machine, source):
    commit_all(machine, source)
    return machine.start_mock(GIT_SERVER, source) + "/correction-memory.git"


def test_the_repository_and_the_installed_bundle_validate(claude):
    for root in (REPOSITORY, claude.machine.bundle):
        claude.run("plugin", "validate", "--strict", root)
        claude.run("plugin", "validate", "--strict", root / ".claude-plugin/plugin.json")


@pytest.mark.release
def test_an_upgrade_at_the_same_version_reaches_the_next_session(bare_claude, machine, source):
    machine.install(source=source)
    append(source / "commands/reflect.md", "\nA line from the newer version.\n")
    machine.install(source=source)
    assert len(registrations(bare_claude)) == 1
    assert "A line from the newer version." in bare_claude.say("/reflect")[0].text


@pytest.mark.release
def test_the_marketplace_alone_and_then_the_installer(bare_claude, machine, git_url):
    bare_claude.run("plugin", "marketplace", "add", git_url)
    bare_claude.run("plugin", "install", PLUGIN)

    bare_claude.say(CORRECTION)
    # On a busy machine pip takes longer than a command waits.
    wait_until(lambda: state.ready_python(str(machine.home), str(REPOSITORY)), "the environment", 180)
    assert "Use uv instead" in bare_claude.say("/reflect")[0].text
    [record] = machine.records()
    machine.cli("approve", record["id"])
    assert times_delivered(bare_claude, record["correction"]) == 1
    machine.cli("doctor")

    machine.go_offline()
    machine.install()
    assert [plugin["readFromFolder"] for plugin in registrations(bare_claude)] == [str(machine.bundle)]
    assert times_delivered(bare_claude, record["correction"]) == 1


@pytest.mark.release
def test_the_installer_and_then_the_marketplace(claude, machine, git_url):
    machine.cli("log", "main", "was wordy", "Answer in one line")
    claude.run("plugin", "marketplace", "add", git_url, check=False)  # Refused: the name is taken.
    claude.run("plugin", "install", PLUGIN)
    assert len(registrations(claude)) == 1
    assert times_delivered(claude, "Answer in one line") == 1


@pytest.mark.release
def test_a_copy_from_another_marketplace_is_replaced(bare_claude, machine, source):
    manifest = source / ".claude-plugin/marketplace.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_bytes()), "name": "team"}))
    bare_claude.run("plugin", "marketplace", "add", source)
    bare_claude.run("plugin", "install", "correction-memory@team")
    assert "removed a second copy" in machine.install().stdout
    assert [plugin["id"] for plugin in registrations(bare_claude)] == [PLUGIN]


@pytest.mark.release
def test_uninstalling_keeps_the_users_settings_and_corrections(bare_claude, machine):
    settings = bare_claude.config / "settings.json"
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    settings.write_text(json.dumps(theirs))
    machine.install()
    machine.cli("log", "main", "was wordy", "Answer in one line")
    workspace = machine.workspace

    assert "files were kept" in machine.install("--uninstall", "--host", "none").stdout
    assert times_delivered(bare_claude, "Answer in one line") == 1
    machine.cli("install", "--uninstall")

    assert registrations(bare_claude) == []
    assert {key: value for key, value in json.loads(settings.read_bytes()).items() if value} == theirs
    assert "memory/corrections/main.jsonl" in files_under(workspace)
    assert times_delivered(bare_claude, "Answer in one line") == 0


@pytest.mark.release
def test_a_session_that_outlives_the_plugins_files_is_not_blocked(claude, machine):
    claude.script({"Hello": [{"text": "first answer"}], "Again": [{"text": "second answer"}]})
    with claude.tui() as terminal:
        terminal.type("Hello")
        terminal.wait_for("first answer")
        shutil.rmtree(machine.bundle / "hooks")
        terminal.type("Again")
        terminal.wait_for("second answer", seconds=20)


@pytest.mark.release
def test_doctor_follows_the_registration(bare_claude, machine):
    machine.install("--host", "none")
    assert "--host claude" in machine.cli("doctor").stdout
    machine.cli("install", "--host", "claude")
    assert "has not run any yet" in machine.cli("doctor").stdout
    bare_claude.say("Hello")
    assert "prompt last ran" in machine.cli("doctor").stdout
    bare_claude.run("plugin", "disable", PLUGIN)
    result = machine.cli("doctor", check=False)
    assert result.returncode == 1 and f"claude plugin enable {PLUGIN}" in result.stdout
