"""A wheel or a git URL, with pip, pipx or uv, and then `correction-memory install`. These are slow."""

import shutil
import sys
import tarfile

import pytest

from tests.hosts.rigs.listener import assert_listener_works
from tests.support.installs import assert_loop_works, commit_all, copy_of_repository, hook
from tests.support.machine import BARE_PYTHON


@pytest.fixture(scope="module")
def releases(new_machine):
    with new_machine() as builder:
        builder.add_uv()
        source = copy_of_repository(builder.root / "source")
        commit_all(builder, source)
        # This builds the wheel from the source archive, which proves that the archive is whole too.
        builder.run("uv", "build", "--python", BARE_PYTHON, "--out-dir", builder.root / "dist", source)
        with tarfile.open(next(builder.root.glob("dist/*.tar.gz"))) as archive:
            assert any(name.endswith("/install.sh") for name in archive.getnames())
        yield {"wheel": next(builder.root.glob("dist/*.whl")), "git": f"git+{source.as_uri()}"}


def with_pip(machine, release):
    machine.run("python3", "-m", "venv", machine.root / "my venv")
    machine.run(machine.root / "my venv/bin/python", "-m", "pip", "install", release)
    return machine.root / "my venv/bin/correction-memory"


def with_pipx(machine, release):
    machine.run(sys.executable, "-m", "pipx", "install", "--python", BARE_PYTHON, release)
    return machine.command


def with_uv_tool(machine, release):
    # Offline, uv refuses even a git URL on the same disk.
    machine.run(
        "uv", "tool", "install", "--no-index", "--python", BARE_PYTHON, release, env={"UV_OFFLINE": "0"}
    )
    return machine.command


@pytest.mark.parametrize("kind", ["wheel", "git"])
@pytest.mark.parametrize("route", [with_pip, with_pipx, with_uv_tool])
def test_route(bare_claude, machine, releases, route, kind):
    command = route(machine, releases[kind])
    machine.go_offline()

    assert "warning" not in machine.run(command, "install").stdout

    assert not (machine.state / "env").exists(), "the wheel's environment already has the dependencies"
    assert_loop_works(machine, machine.bundle)
    assert machine.records()[0]["correction"] in bare_claude.say("Hello")[0].text
    machine.run(command, "doctor")
    machine.run(command, "install", "--uninstall")
    assert "uv" in machine.run(command, "list").stdout


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_listener_is_in_the_bundle(bare_claude, machine, releases, kind):
    machine.add_uv()
    machine.run(with_uv_tool(machine, releases[kind]), "install")
    assert_listener_works(bare_claude)


def test_doctor_sends_a_bare_wheel_to_install(machine, releases):
    machine.add_uv()
    result = machine.run(with_uv_tool(machine, releases["wheel"]), "doctor", check=False)
    assert result.returncode == 1 and "run `correction-memory install`" in result.stdout


def test_hooks_outlive_the_environment_that_the_wheel_was_in(machine, releases):
    machine.run(with_pip(machine, releases["wheel"]), "install")
    shutil.rmtree(machine.root / "my venv")
    hook(machine, machine.bundle, "session-start", source="startup")
    assert_loop_works(machine, machine.bundle)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the MCP SDK needs Python 3.11")
@pytest.mark.release
def test_the_private_environment_can_be_given_the_mcp_sdk(machine):
    machine.add_uv()
    machine.install()
    machine.cli("install", "--with-mcp")
    machine.go_offline()
    machine.install()
    machine.run(machine.state / "env/bin/python", "-c", "import mcp")
