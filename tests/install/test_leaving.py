"""Uninstalling says what stays in the user's files, and offers to write the live rules there."""

import json
import shutil

import pexpect
import pytest

from tests.support.downloads import REPOSITORY
from tests.support.installs import files_under
from tests.support.seeding import write_settings


@pytest.fixture
def project(installed):
    installed.run("git", "init")
    return installed.project


def log(machine, agent, rule, *flags):
    return json.loads(machine.cli("log", agent, "", rule, *flags, "--json").stdout)["id"]


def test_it_names_what_stays_even_with_no_packages_and_the_rules_can_be_written_later(machine, project):
    write_settings(machine.workspace, "rule_days = 60\n")
    machine.cli("apply", log(machine, "global", "Use uv", "--project"), "--target", "memory")
    machine.cli("share", log(machine, "global", "Sort the imports", "--project"))
    log(machine, "global", "Answer briefly")
    log(machine, "Reviewer", "Flag only real bugs")
    machine.cli("propose", "Never approved")
    before = (project / "CLAUDE.md").read_bytes()
    shutil.rmtree(machine.state / "env")
    machine.go_offline()

    printed = machine.install("--uninstall").stdout

    assert f"{project / 'CLAUDE.md'} keeps 1 rule" in printed
    assert f"{project / '.corrections.toml'} stays" in printed
    assert "no longer get 3 live rules" in printed and "--uninstall --write-rules" in printed
    assert (project / "CLAUDE.md").read_bytes() == before

    machine.go_online()
    printed = machine.install("--uninstall", "--write-rules", cwd=machine.home).stdout

    everywhere, here = ((folder / "CLAUDE.md").read_text() for folder in (machine.home / ".claude", project))
    assert "Answer briefly" in everywhere and "Sort the imports" not in everywhere
    assert "Use uv" in here and "Sort the imports" in here
    assert "Never approved" not in everywhere + here
    assert "Flag only" not in everywhere + here and '"Flag only real bugs" was not written' in printed
    assert files_under(machine.home / ".local") == ["share/correction-memory/workspace"]


@pytest.mark.parametrize(("answer", "is_written"), [("y", True), ("", False)])
def test_a_terminal_is_asked(machine, project, answer, is_written):
    log(machine, "global", "Use uv", "--project")
    terminal = pexpect.spawn(
        str(REPOSITORY / "install.sh"), ["--uninstall"], cwd=project, env=machine.env, timeout=120
    )
    terminal.expect_exact("[y/N]")
    terminal.sendline(answer)
    terminal.expect_exact("Uninstalled.")
    terminal.close()
    assert (project / "CLAUDE.md").exists() == is_written


def test_writing_the_rules_is_no_part_of_installing(machine):
    result = machine.install("--write-rules", check=False)
    assert result.returncode == 2 and "--uninstall" in result.stderr and not machine.state.exists()


def test_a_rule_that_the_file_holds_is_not_written_twice(machine, project):
    (project / "CLAUDE.md").write_text("# Rules\n\n- Never run `yarn`.\n")
    log(machine, "global", "Never run `yarn`", "--project")
    log(machine, "global", "Use uv", "--project")
    assert "was not written" not in machine.install("--uninstall", "--write-rules").stdout
    written = (project / "CLAUDE.md").read_text()
    assert (written.count("yarn"), written.count("Use uv")) == (1, 1)
