"""Hooks and chat commands that come before the first build of the environment has ended."""

import json
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from correction_memory.programs import InstallError
from correction_memory.setup import environment, state
from tests.support.downloads import REPOSITORY
from tests.support.installs import CORRECTION, hook
from tests.support.machine import wait_until
from tests.support.openclaw_hooks import recorded

HOSTS = ["claude_code", "codex", "openclaw"]
HOOK_FILES = {"claude_code": "hooks/hooks.json", "codex": "correction_memory/hosts/codex/hooks.json"}


@pytest.fixture(autouse=True)
def empty_python(machine):
    """The system's own may happen to have some of the packages."""
    venv.create(machine.root / "empty", symlinks=True)
    python = machine.root / "empty/bin/python"
    machine.add_script("python3", f'exec "{python}" "$@"')
    return python


def fire(machine, source, host, payload, word="openclaw"):
    if "hook_event_name" in payload:
        [entry] = json.loads((source / HOOK_FILES[host]).read_bytes())["hooks"][payload["hook_event_name"]]
        word = entry["hooks"][0]["command"].split()[-1]
    given = json.dumps({**payload, "cwd": str(machine.project), "session_id": "s"})
    return machine.run("sh", source / "hooks/launch.sh", "hook", word, input=given).stdout


def type_command(machine, source, host, name, words=""):
    """The hook's whole reply, as text."""
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": f"/{name} {words}"}
    if host == "openclaw":
        payload = {**recorded("command.owner"), "event": {"name": name}}
        payload["ctx"]["args"] = words
    return fire(machine, source, host, payload)


def run_command(machine, source, *arguments):
    return machine.run("sh", source / "hooks/launch.sh", "cli", *arguments).stdout


def pretend_to_build(machine):
    """With this mark no hook starts a build, so the test decides when one ends."""
    state.write(str(machine.home), state.BUILD_STARTED, "")
    state.remove(str(machine.home), state.BUILD_LOCK)


def type_during_build(machine, source, *command, python=sys.executable, failure=None):
    pretend_to_build(machine)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(type_command, machine, source, *command)
        wait_until((machine.state / state.BUILD_LOCK).exists, "the command to miss its packages")
        if failure:
            state.write(str(machine.home), state.BUILD_FAILED, failure)
        else:
            state.record_python(str(machine.home), str(source), str(python))
        return reply.result()


@pytest.mark.parametrize("host", HOSTS)
def test_no_hook_fails(machine, source, host):
    state.record_python(str(machine.home), str(source), sys.executable)
    rule = json.loads(run_command(machine, source, "log", "global", "used npm", "Never use npm", "--json"))
    run_command(machine, source, "guard", "add", rule["id"], "--yes")
    state.remove(str(machine.home), state.PYTHON)
    files = sorted((REPOSITORY / "tests/payloads" / host).glob("*.json"))
    files = [file for file in files if not file.name.startswith(("transcript", "command"))]
    assert len(files) > 10
    for file in files:
        pretend_to_build(machine)
        assert "hook failed" not in fire(machine, source, host, json.loads(file.read_bytes())), file.name


def test_a_capture_gets_its_notice(machine, source):
    pretend_to_build(machine)

    assert "Use uv instead" in hook(machine, source, "prompt", prompt=CORRECTION)["systemMessage"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_command_is_carried_out_once_when_the_build_ends(machine, source, host):
    reply = type_during_build(machine, source, host, "keep", "Answer in one line")

    assert "Answer in one line" in reply
    [record] = json.loads(run_command(machine, source, "list", "--json"))
    assert (record["correction"], record["status"]) == ("Answer in one line", "approved")


@pytest.mark.parametrize("host, name", [*((host, "reflect") for host in HOSTS), ("claude_code", "keep")])
def test_it_finds_what_was_captured_meanwhile(machine, source, host, name):
    pretend_to_build(machine)
    hook(machine, source, "prompt", prompt=CORRECTION)

    assert "Use uv instead" in type_during_build(machine, source, host, name)


def test_it_is_run_again_only_once(machine, source, empty_python):
    reply = type_during_build(machine, source, "claude_code", "reflect", python=empty_python)

    assert "correction-memory install" in reply


def test_it_says_why_the_build_failed(machine, source):
    reply = type_during_build(machine, source, "claude_code", "reflect", failure="No network.")

    assert "No network." in reply


def test_it_starts_a_build_that_has_just_failed_again(machine, source):
    machine.add_uv()
    state.write(str(machine.home), state.BUILD_FAILED, "No network.")

    assert "No network." not in type_command(machine, source, "claude_code", "reflect")
    wait_until(lambda: state.ready_python(str(machine.home), str(source)), "the environment", 180)


def test_it_names_a_place_that_cannot_be_written(machine, source):
    machine.env["CORRECTION_MEMORY_WORKSPACE"] = str(machine.root / "workspace")
    (machine.home / ".local").touch()

    assert "Make that place writable" in type_command(machine, source, "claude_code", "reflect")


def test_the_wait_has_an_end(machine, source):
    pretend_to_build(machine)

    with pytest.raises(InstallError, match="still installing"):
        environment.wait_for_environment(str(machine.home), str(source), 0)
