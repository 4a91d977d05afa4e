"""The main job on Windows: its Python and the real claude.exe under Wine, with no sh on PATH."""

import contextlib
import json
import shutil
import subprocess

import pytest

from tests.hosts.rigs.listener import RULE, answer, notices
from tests.hosts.rigs.windows import PYTHON, Windows, WindowsClaudeCode, on_windows
from tests.support.downloads import REPOSITORY, conda_program
from tests.support.installs import CORRECTION, copy_of_repository, files_under
from tests.support.machine import wait_until
from tests.support.seeding import make_repository

GIT_BASH = {"CLAUDE_CODE_GIT_BASH_PATH": r"C:\msys\Library\usr\bin\bash.exe"}


@pytest.fixture(scope="module")
def windows(new_machine):
    """One install serves every test here, so the test that uninstalls comes last."""
    with new_machine("张伟 (it's 100%)") as machine, contextlib.closing(Windows(machine)) as windows:
        make_repository(machine.project)
        windows.claude = WindowsClaudeCode(windows)
        windows.source = copy_of_repository(machine.root / "down loads")
        no_command = {"PATH": windows.env["PATH"].rpartition(";")[0]}
        windows.printed = windows.run("python", "install.py", cwd=windows.source, env=no_command).stdout
        windows.bundle = machine.home / ".correction-memory/lib/correction-memory"
        yield windows


@pytest.fixture
def claude(windows):
    return windows.claude


def keep(windows, rule, *flags):
    return json.loads(windows.cli("log", "global", "", rule, *flags, "--json").stdout)["id"]


def hook(windows, word, **fields):
    payload = {"session_id": "s", "cwd": on_windows(windows.machine.project), **fields}
    launcher = windows.bundle / "hooks/entry.py"
    python = windows.machine.state / "env/Scripts/python.exe"
    return windows.run(python, "-I", "-S", launcher, "hook", word, input=json.dumps(payload)).stdout


def test_the_advice_about_path_suits_windows(windows):
    assert "environment variables" in windows.printed and "export" not in windows.printed


def test_a_correction_is_captured_kept_and_delivered_to_a_subagent(windows, claude):
    task = {"description": "Look", "prompt": "Survey it", "subagent_type": "Explore"}
    claude.script({"SPAWN": [{"tool": "Agent", "input": {**task, "run_in_background": False}}]})
    claude.say(CORRECTION)
    claude.say("/keep", "-c")

    [record] = [record for record in windows.records() if "uv" in record["correction"]]
    main, subagent, *_ = claude.say("SPAWN")

    assert record["status"] == "approved"
    assert record["correction"] in main.text
    assert record["correction"] in subagent.text and "SPAWN" not in json.dumps(subagent["messages"][0])


@pytest.mark.parametrize("shell", [{}, GIT_BASH], ids=["no-bash", "git-bash"])
def test_the_listener_runs_and_its_notice_shows(windows, claude, shell, monkeypatch):
    monkeypatch.setattr(windows, "env", {**windows.env, **shell})
    claude.script({"side": {"stop doing that": answer("stop doing that")}})
    claude.say("Print a banner")
    assert [notice for notice in notices(claude, "stop doing that", "-c") if RULE in notice]
    [record] = [r for r in windows.records() if (r["correction"], r["status"]) == (RULE, "pending")]
    windows.cli("forget", record["id"])


def test_a_guard_refuses_one_file_and_not_another(windows, claude):
    rule = keep(windows, "Leave the build output alone", "--project")
    windows.cli("guard", "add", rule, "--path", "dist/**", "--level", "block", "--yes")
    files = [windows.machine.project / name for name in ("Dist/app.js", "src/app.js")]
    writes = [{"tool": "Write", "input": {"file_path": on_windows(file), "content": "1"}} for file in files]
    claude.script({"WRITE": writes})

    claude.say("WRITE", "--permission-mode", "acceptEdits")

    assert [file.exists() for file in files] == [False, True]


def test_a_folder_in_the_long_form_has_its_projects_rules_and_guards(windows):
    rule = keep(windows, "Never edit the vendor folder", "--project")
    windows.cli("guard", "add", rule, "--path", "vendor/**", "--level", "block", "--yes")
    folder = "\\\\?\\" + on_windows(windows.machine.project)
    write = {"tool_name": "Write", "tool_input": {"file_path": rf"{folder}\vendor\a.js", "content": "1"}}

    assert "vendor folder" in hook(windows, "session-start", cwd=folder, source="startup")
    assert '"deny"' in hook(windows, "tool", cwd=folder, hook_event_name="PreToolUse", **write)


@pytest.mark.parametrize(("sharing", "is_written"), [(3, True), (1, False)], ids=["shared", "read-only"])
def test_apply_to_a_file_that_is_held_open_writes_it_or_says_why_not(windows, sharing, is_written):
    file = windows.machine.project / "CLAUDE.md"
    file.write_text("# Mine\n")
    rule = keep(windows, f"Write {sharing} tests for each function", "--project")
    holder = (
        "import _winapi, subprocess, sys;"
        f"_winapi.CreateFile('CLAUDE.md', _winapi.GENERIC_READ, {sharing}, 0, _winapi.OPEN_EXISTING, 0, 0);"
        f"sys.exit(subprocess.call('correction-memory apply {rule} --target memory', shell=True))"
    )

    result = windows.run(PYTHON, "-c", holder, check=False)

    [record] = [record for record in windows.records() if record["id"] == rule]
    assert (result.returncode == 0) == (record["correction"] in file.read_text()) == is_written
    assert record["status"] == ("applied" if is_written else "approved")
    assert is_written or "CLAUDE.md" in result.stderr


def test_two_writers_at_once_lose_nothing(windows):
    code = (
        "import sys; sys.path.insert(0, sys.argv[1]); from correction_memory import log_correction\n"
        "for number in range(15): log_correction(sys.argv[2], '', f'{sys.argv[2]} follows rule {number}')"
    )
    python, bundle = on_windows(windows.machine.state / "env/Scripts/python.exe"), on_windows(windows.bundle)
    lines = [windows.command_line([python, "-c", code, bundle, agent]) for agent in ("First", "Second")]
    writers = [windows.machine.start(*line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for line in lines]

    assert [writer.communicate(timeout=300)[1] for writer in writers] == [b"", b""]
    assert sum("follows rule" in record["correction"] for record in windows.records()) == 30


@pytest.mark.parametrize("shell", ["cmd", "powershell"])
def test_the_line_for_codex_starts_a_hook(windows, shell):
    keep(windows, "Answer in Welsh")
    hooks = json.loads((REPOSITORY / "correction_memory/hosts/codex/hooks.json").read_bytes())["hooks"]
    line = hooks["SessionStart"][0]["hooks"][0]["commandWindows"]
    # Wine's cmd, unlike the real one, expands a percent sign in a batch file's own path again.
    copy = shutil.copytree(windows.bundle, windows.machine.root.with_name(f"张伟 (it's {shell})"))
    line = line.replace("${PLUGIN_ROOT}", on_windows(copy))
    payload = json.loads((REPOSITORY / "tests/payloads/codex/SessionStart.startup.json").read_bytes())
    given = json.dumps({**payload, "cwd": on_windows(windows.machine.project), "session_id": shell})
    if shell == "cmd":
        code = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"
        result = windows.run(PYTHON, "-c", code, line, input=given)
    else:
        windows.lend_cmd()
        result = windows.machine.run(conda_program("pwsh"), "-NoProfile", "-Command", line, input=given)

    assert "Answer in Welsh" in json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"]


def test_doctor_passes_and_names_what_is_missing(windows):
    report = json.loads(windows.cli("doctor", "--json").stdout)
    statuses = {check["check"]: check["status"] for check in report["checks"]}
    assert (statuses["Round trip"], statuses["Claude Code"], statuses["Git"]) == ("ok", "ok", "warning")
    assert windows.cli("why", "nothing", check=False).returncode == 1


def test_uninstalling_through_the_command_leaves_no_file_of_ours(windows, claude):
    result = windows.cli("install", "--uninstall")

    assert result.stderr == "" and claude.plugins() == [] and not windows.bundle.exists()
    left = ["share/correction-memory/workspace"]
    local = windows.machine.home / ".local"
    wait_until(lambda: files_under(local) == left, lambda: f"the removal of {files_under(local)}")
