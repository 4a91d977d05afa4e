import json
import os
import subprocess
import sys

import pytest

from tests.support.seeding import make_repository


@pytest.fixture
def three_places(cli, project, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "other"))
    cli.log("Use yarn", "global", "--project")
    monkeypatch.chdir(project)
    cli.log("Use pnpm", "global", "--project")
    cli.log("Answer briefly")


def test_list_can_show_only_what_holds_here(cli, three_places):
    assert {record["correction"] for record in cli.records("--project")} == {"Use pnpm", "Answer briefly"}


def test_an_export_of_the_project_has_nothing_personal(cli, three_places):
    lines = cli("export", "--project").out.splitlines()
    assert [json.loads(line)["correction"] for line in lines] == ["Use pnpm"]


def test_outside_a_project_the_flag_is_refused(cli):
    assert "no project" in cli("list", "--project", fails=True).err


def test_the_terminal_list_fits_80_columns_and_shows_guards(cli, project):
    pexpect = pytest.importorskip("pexpect")
    rule = cli.log(
        "Use pnpm, not npm, for every install and script in this [bold]monorepo", "global", "--project"
    )
    cli("guard", "add", rule, "--command", "npm")
    arguments, env = ["-m", "correction_memory", "list"], {**os.environ, "NO_COLOR": "1"}
    shown = pexpect.spawn(sys.executable, arguments, env=env, encoding="utf-8", dimensions=(24, 80)).read()
    lines = shown.splitlines()
    assert lines[0].split() == ["ID", "Status", "Date", "Correction"]
    assert max(map(len, lines)) <= 80 and len(lines) <= 9
    assert all(text in shown for text in (rule, "[bold]monorepo", "Guard: ", "`npm`"))


def complete(line):
    words = {"COMP_WORDS": f"correction-memory {line}", "COMP_CWORD": str(line.count(" ") + 1)}
    env = {**os.environ, **words, "_CORRECTION_MEMORY_COMPLETE": "complete_bash"}
    command = [sys.executable, "-m", "correction_memory"]
    return subprocess.run(command, env=env, capture_output=True, text=True).stdout.split()


def test_the_shell_completes_commands_flags_and_ids(cli):
    rule = cli.log("Use pnpm")
    assert complete("app") == ["approve", "apply"]
    assert complete("list --pro") == ["--project"]
    assert complete(f"why {rule[:3]}") == [rule]


@pytest.mark.parametrize("command", [[], ["approve"], ["log"], ["guard", "add"]])
def test_help_shows_no_python_types(cli, command):
    shown = cli(*command, "--help").out
    assert "--help" in shown and "<" not in shown
