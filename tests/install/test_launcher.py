"""hooks/launch.sh, with an entry.py that only says how it was started."""

import json
import shutil

import pytest

from tests.support.downloads import REPOSITORY
from tests.support.machine import BARE_PYTHON

ENTRY = "import json, sys; print(json.dumps([sys.executable, sys.argv[1:], sys.stdin.read()]))"
STORE_STUB = (
    'echo "Python was not found; run without arguments to install from the Microsoft Store" >&2; exit 49'
)
# Runs the launcher's probe for real, in an interpreter that claims to be 3.8.
OLD_PYTHON = f'exec "{BARE_PYTHON}" -c "import sys; sys.version_info = (3, 8, 18); exec(sys.argv[-1])" "$@"'


@pytest.fixture
def root(machine):
    root = machine.root / "it's 0.1.0 插件"
    shutil.copytree(REPOSITORY / "hooks", root / "hooks")
    (root / "hooks/entry.py").write_text(ENTRY)
    return root


def launch(machine, root, *arguments, **options):
    return machine.run("/bin/sh", root / "hooks/launch.sh", *arguments, **options)


def python_used(machine, root, **options):
    return json.loads(launch(machine, root, "hook", "prompt", **options).stdout)[0]


def python_at(folder, name="python3"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).symlink_to(BARE_PYTHON)
    return str(folder / name)


def point(file, python):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{python}\n")


def test_arguments_and_input_arrive_whole_after_a_search(machine, root):
    printed = launch(machine, root, "cli", "a b", "$HOME", "", input="héllo").stdout
    assert json.loads(printed)[1:] == [["cli", "a b", "$HOME", ""], "héllo"]


def test_the_bundles_pointer_comes_first_and_needs_no_other_program(machine, root):
    python = python_at(machine.root / "my env")
    point(root / ".python", python)
    point(machine.state / "python", python_at(machine.root / "other"))
    assert python_used(machine, root, env={"PATH": "/nowhere"}) == python


def test_a_dead_pointer_gives_way_to_the_users_record_and_then_to_path(machine, root):
    recorded = python_at(machine.root / "recorded")
    point(root / ".python", machine.root / "deleted")
    point(machine.state / "python", recorded)
    assert python_used(machine, root) == recorded
    shutil.rmtree(machine.root / "recorded")
    assert python_used(machine, root) == str(machine.bin / "python3")


@pytest.mark.parametrize("impostor", [STORE_STUB, OLD_PYTHON, "exit 0"], ids=["store", "old", "silent"])
@pytest.mark.parametrize("name", ["python3", "python", "python3.12"])
def test_an_unusable_python3_is_passed_over(machine, root, impostor, name):
    machine.add_script("python3", impostor)
    python = python_at(machine.root / "later on", name)
    assert python_used(machine, root, env={"PATH": f"{machine.bin}:{machine.root / 'later on'}"}) == python


def test_a_projects_own_python_is_not_run_through_a_relative_path_entry(machine, root):
    python_at(machine.project)
    assert python_used(machine, root, env={"PATH": f".::{machine.bin}"}) == str(machine.bin / "python3")


def test_without_python_hooks_pass_and_say_so_once(machine, root):
    machine.add_script("python3", OLD_PYTHON)
    first, second = (launch(machine, root, "hook", "prompt", input="{}") for _ in range(2))
    assert "Python 3.9 or newer" in json.loads(first.stdout)["systemMessage"]
    assert (first.stderr, second.stdout, second.stderr) == ("", "", "")


def test_without_python_or_a_writable_home_hooks_speak_only_at_session_start(machine, root):
    machine.add_script("python3", STORE_STUB)
    (machine.home / ".local").touch()
    assert launch(machine, root, "hook", "prompt").stdout == ""
    assert "systemMessage" in launch(machine, root, "hook", "session-start").stdout


def test_without_python_the_command_and_the_installer_fail_in_one_line(machine, root):
    machine.add_script("python3", STORE_STUB)
    for result in (launch(machine, root, "cli", "list", check=False), machine.install(check=False)):
        [line] = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (1, "")
        assert "Python 3.9 or newer" in line


@pytest.mark.parametrize(("tools", "runs"), [("exit 2", 0), ("echo /Library/Developer", 1)])
def test_the_python_of_macos_is_run_only_where_the_developer_tools_are(machine, root, tools, runs):
    stub = machine.root / "usr/bin/python3"
    stub.parent.mkdir(parents=True)
    machine.add_script("python3", "echo ran >>runs; exit 1")
    (machine.bin / "python3").rename(stub)
    (machine.project / "runs").touch()
    machine.add_script("xcode-select", tools)

    reply = launch(machine, root, "hook", "session-start", env={"PATH": f"{stub.parent}:{machine.bin}"})

    assert "Python 3.9 or newer" in reply.stdout
    assert (machine.project / "runs").read_text().count("ran") == runs


def test_after_a_failed_search_only_a_new_session_searches_again(machine, root):
    machine.add_script("python3", "echo ran >>runs; exit 1")
    for event in ("session-start", "prompt", "tool", "stop"):
        launch(machine, root, "hook", event)
    assert (machine.project / "runs").read_text() == "ran\n"

    machine.add_program("python3", BARE_PYTHON)
    launch(machine, root, "hook", "session-start")
    assert python_used(machine, root) == str(machine.bin / "python3")
