"""The marketplace route: a copy of the repository, and hooks that start with no packages."""

import json
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from correction_memory.setup import state
from tests.support.installs import CORRECTION, assert_loop_works, files_under, hook, require
from tests.support.machine import wait_until


@pytest.fixture(autouse=True)
def with_uv(machine):
    machine.add_uv()


def start_session(machine, root):
    return hook(machine, root, "session-start", source="startup")


def wait_for_build(machine, root):
    wait_until(lambda: state.ready_python(str(machine.home), str(root)), "the environment", 180)


def listed(machine, root):
    return json.loads(machine.run("sh", root / "hooks/launch.sh", "cli", "list", "--json").stdout)


def test_hooks_do_not_wait_and_one_build_keeps_every_capture(machine, source):
    gate, builds = (shlex.quote(str(machine.root / name)) for name in ("gate", "builds"))
    uv = shlex.quote(str(Path(sys.executable).with_name("uv")))
    held_back = f'for _ in {" x" * 120}; do [ -e {gate} ] || sleep 1; done; exec {uv} "$@"'
    machine.add_script("uv", f"echo started >>{builds}; {held_back}")
    prompts = [
        f"No, don't use port {8000 + number}. Use port {9000 + number} instead." for number in range(8)
    ]

    with ThreadPoolExecutor(len(prompts)) as pool:
        list(pool.map(lambda prompt: hook(machine, source, "prompt", prompt=prompt), prompts))
    assert not state.ready_python(str(machine.home), str(source))
    (machine.root / "gate").touch()

    assert len(listed(machine, source)) == len(prompts)  # As /reflect would, this waits for the build.
    assert len(machine.records()) == len(prompts)
    assert (machine.root / "builds").read_text() == "started\n"


def test_offline_gives_one_message_and_a_later_command_tries_again(machine, source):
    machine.go_offline()
    assert start_session(machine, source) == {}
    wait_until((machine.state / state.BUILD_FAILED).exists, "the build to fail")

    replies = [start_session(machine, source), hook(machine, source, "prompt", prompt=CORRECTION)]
    replies.append(start_session(machine, source))
    assert ["network" in reply.get("systemMessage", "") for reply in replies] == [True, False, False]
    refused = machine.run("sh", source / "hooks/launch.sh", "cli", "list", check=False)
    assert refused.returncode == 1 and "network" in refused.stderr

    machine.go_online()
    assert len(listed(machine, source)) == 1


def test_a_deleted_environment_is_rebuilt(machine, installed):
    shutil.rmtree(machine.state / "env")
    start_session(machine, machine.bundle)
    wait_for_build(machine, machine.bundle)
    assert_loop_works(machine, machine.bundle)


def test_an_update_brings_its_dependencies_and_the_command_follows_it(machine, source):
    start_session(machine, source)
    wait_for_build(machine, source)
    updated = source.rename(source.with_name("0.2.0"))
    require(updated, "pluggy")

    start_session(machine, updated)
    wait_for_build(machine, updated)

    machine.run(machine.state / "env/bin/python", "-c", "import pluggy")
    assert_loop_works(machine, updated)
    assert machine.cli("doctor").returncode == 0
    machine.cli("install", "--uninstall")
    assert files_under(machine.home / ".local") == ["share/correction-memory/workspace"]


@pytest.mark.parametrize("finder", ["hook", "command", "install"])
def test_an_environment_that_lost_its_packages_is_rebuilt(machine, installed, finder):
    shutil.rmtree(machine.state / "env/lib")
    if finder == "hook":
        hook(machine, machine.bundle, "prompt", prompt="Never use eval")
        wait_for_build(machine, machine.bundle)
    else:
        machine.cli("list" if finder == "command" else "install")
    machine.run(machine.state / "env/bin/python", "-c", "import pydantic")


def test_uninstalling_needs_no_environment(machine, installed):
    bundle = machine.bundle
    shutil.rmtree(machine.state / "env")
    machine.go_offline()
    machine.cli("install", "--uninstall")
    assert not bundle.exists()
