"""install.sh on a machine with no host."""

import json
import os
import shutil
import sys

import pytest

from correction_memory.setup import demo
from correction_memory.setup.state import Receipt
from tests.support.downloads import REPOSITORY
from tests.support.installs import append, assert_loop_works, copy_of_repository, files_under, hook, require

LEGACY_RULE = json.dumps({"ts": "2026-03-01T00:00:00.000Z", "issue": "var", "correction": "Use const"}) + "\n"


@pytest.fixture(autouse=True)
def with_uv(machine):
    machine.add_uv()


def test_only_python_and_awkward_paths(new_machine):
    with new_machine("it's my 家 (2)") as machine:
        source = copy_of_repository(machine.root / "down loads")
        before = files_under(source)
        elsewhere = machine.root / "python"  # On PATH for the installer, but not for the hooks.
        elsewhere.mkdir()
        (machine.bin / "python3").rename(elsewhere / "python3")
        printed = machine.install(source=source, env={"PATH": f"{elsewhere}:{machine.bin}"}).stdout

        assert demo.SENTENCE in printed and printed.count("use uv instead of pip") >= 4
        assert "none of Claude Code, Codex, Copilot CLI and OpenClaw" in printed
        assert machine.workspace == machine.home / ".correction-memory"
        assert not (machine.workspace / "memory").exists(), "the trial run must not touch the user's store"
        assert files_under(source) == before
        assert list((machine.bundle / "correction_memory/store/__pycache__").glob("store.*.pyc"))

        shutil.rmtree(source)
        assert_loop_works(machine, machine.bundle)


def test_upgrading_offline_replaces_the_bundle_and_keeps_the_rules(machine, source):
    (source / "commands/retired.md").touch()
    machine.install(source=source)
    machine.cli("log", "CoderAgent", "used var", "Use const")
    (source / "commands/retired.md").unlink()
    append(source / "compat/correction-tracker.js", "// newer\n")
    machine.go_offline()
    (machine.bin / "uv").unlink()
    [old_index] = machine.workspace.glob("memory/corrections/.state/cache/index-*")

    machine.install(source=source)

    assert not (machine.bundle / "commands/retired.md").exists() and not old_index.exists()
    library = machine.workspace / "lib"
    assert sorted(path.name for path in library.iterdir()) == ["correction-memory", "correction-tracker.js"]
    assert (library / "correction-tracker.js").read_text(encoding="utf-8").endswith("// newer\n")
    assert [record["correction"] for record in machine.records()] == ["Use const"]
    assert "Installed." in machine.cli("install").stdout


@pytest.mark.release
def test_an_upgrade_that_cannot_get_its_packages_leaves_the_old_version_working(machine, source):
    machine.install(source=source)
    require(source, "pluggy")
    (source / "commands/new.md").touch()
    machine.go_offline()

    result = machine.install(source=source, check=False)

    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and "pluggy" in line and "network" in line
    assert not (machine.bundle / "commands/new.md").exists()
    assert_loop_works(machine, machine.bundle)
    machine.go_online()
    machine.install(source=source)
    machine.run(machine.state / "env/bin/python", "-c", "import pluggy")


def test_installing_again_mends_an_environment_that_lost_files(machine, installed):
    shutil.rmtree(next((machine.state / "env").glob("lib/*/site-packages/pydantic")))
    machine.install()
    assert_loop_works(machine, machine.bundle)


@pytest.mark.release
def test_openclaw_workspace_beats_the_record_and_names_what_is_left_behind(machine):
    first, second, third = (machine.home / name for name in ("first", "second one", "third"))
    machine.install("--workspace", "../home/first")
    machine.cli("log", "CoderAgent", "used var", "Use const")

    printed = machine.install(env={"OPENCLAW_WORKSPACE": str(second)}).stdout

    assert machine.workspace == second
    assert f"1 correction left behind in {first}" in printed
    machine.cli("--workspace", third, "install", env={"OPENCLAW_WORKSPACE": str(second)})
    assert machine.workspace == third
    machine.cli("install", "--workspace", first)
    assert len(machine.records()) == 1
    machine.cli("install", "--uninstall")
    assert not any((workspace / "lib").exists() for workspace in (first, second, third))


def test_uninstalling_offline_leaves_only_what_is_the_users(machine):
    workspace = machine.home / "workspace"
    theirs = {
        "lib/correction-tracker.js": "// correction-memory, edited by me\n",
        "lib/agent-context-loader.js": "// mine\n",
        "memory/corrections/CoderAgent.jsonl": LEGACY_RULE,
    }
    for name, text in theirs.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    for _ in range(2):
        machine.install("--workspace", workspace, "--host", "none")
    assert "edited by me" not in (workspace / "lib/correction-tracker.js").read_text(encoding="utf-8")
    machine.go_offline()

    for _ in range(2):
        printed = machine.install("--uninstall").stdout

    assert f"kept in {workspace / 'memory/corrections'}" in printed
    assert {name: (workspace / name).read_text() for name in files_under(workspace)} == theirs
    assert files_under(machine.home / ".local") == ["share/correction-memory/workspace"]


def test_uninstalling_removes_the_notes_that_hooks_left(installed):
    hook(installed, installed.bundle, "tool", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="1")
    assert files_under(installed.state / "idle")
    (installed.state / "questions").mkdir()
    (installed.state / "questions/abandoned.json").write_text("{}")
    installed.install("--uninstall")
    assert files_under(installed.home / ".local") == ["share/correction-memory/workspace"]


@pytest.mark.release
def test_a_command_that_is_not_ours_is_neither_replaced_nor_removed(machine):
    machine.command.parent.mkdir(parents=True)
    machine.command.write_text("theirs")
    assert "belongs to something else" in machine.install().stdout
    machine.install("--uninstall")
    assert files_under(machine.home / ".local") == ["bin/correction-memory"]
    assert machine.command.read_text() == "theirs"


@pytest.mark.release
def test_a_clone_in_the_bundles_own_place_is_used_and_survives(machine):
    clone = copy_of_repository(machine.home / ".correction-memory/lib/correction-memory")
    machine.install(source=clone)
    assert_loop_works(machine, clone)
    machine.install("--uninstall", source=clone)
    assert (clone / "install.sh").exists()


def test_a_failing_host_is_reported_and_the_rest_is_installed(machine):
    machine.add_script("claude", "echo 'Error: settings.json is not valid JSON' >&2; exit 1")
    result = machine.install(check=False)
    assert result.returncode == 1
    assert "settings.json is not valid JSON" in result.stdout
    assert_loop_works(machine, machine.bundle)


@pytest.mark.parametrize(
    ("obstacle", "arguments", "expected"),
    [
        (".correction-memory/lib/correction-memory/notes.txt", [], "did not put there"),
        ("file", ["--workspace", "~/file"], "not a folder"),
        ("unrelated", ["--host", "openclaw"], "OpenClaw was not found"),
    ],
)
def test_a_request_that_cannot_be_met_fails_in_one_line_and_changes_nothing(
    machine, obstacle, arguments, expected
):
    (machine.home / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (machine.home / obstacle).touch()
    result = machine.install(*arguments, check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and expected in line
    assert files_under(machine.home) == [obstacle]


@pytest.mark.parametrize("variable", ["CORRECTION_MEMORY_WORKSPACE", "OPENCLAW_WORKSPACE"])
def test_a_variable_cannot_put_the_workspace_in_a_project(machine, variable):
    (machine.project / ".git").mkdir()
    refused = machine.install(env={variable: "planted"}, check=False)
    assert refused.returncode == 1 and "--workspace" in refused.stderr
    assert not machine.state.exists()


def test_a_registered_host_that_is_off_path_is_not_called_unregistered(machine, installed):
    receipt = Receipt.load(str(machine.home))
    receipt.hosts.add("claude")
    receipt.save(str(machine.home))
    refused = machine.install("--uninstall", "--host", "claude", check=False)
    assert refused.returncode == 1 and "put `claude` on PATH" in refused.stdout
    assert machine.bundle.exists()


def test_a_copied_install_is_what_a_real_one_leaves(installed, first_install):
    """Most tests start from the copy, so it must be whole, and must not lead back to the original."""
    assert files_under(installed.workspace) == files_under(first_install.workspace)
    assert str(first_install.root) not in installed.cli("doctor").stdout
    assert_loop_works(installed, installed.bundle)
    assert not (first_install.workspace / "memory").exists()


def test_the_trial_run_does_not_speak_of_the_listener(tmp_path, monkeypatch):
    (host := tmp_path / "claude").write_text("#!/bin/sh\nexit 1\n")
    host.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    account = demo.play(REPOSITORY, sys.executable)
    assert "Noted" in account and "listener" not in account
