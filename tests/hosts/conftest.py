"""Real hosts on scratch machines. `tests/run --hosts` installs the pinned copies that these fixtures run."""

from __future__ import annotations

import pytest

from tests.hosts.rigs.claude_code import ClaudeCode
from tests.hosts.rigs.codex import Codex
from tests.hosts.rigs.copilot import Copilot
from tests.hosts.rigs.openclaw import OpenClaw


@pytest.fixture
def bare_claude(machine):
    """Claude Code without the plugin."""
    machine.add_uv()
    return ClaudeCode(machine)


@pytest.fixture(scope="session")
def first_claude_install(new_machine, first_install):
    with new_machine() as machine:
        machine.copy_environment(first_install)
        ClaudeCode(machine)
        machine.install()
        yield machine


@pytest.fixture
def claude(machine, first_claude_install):
    """Claude Code after `install.sh`."""
    machine.add_uv()
    claude = ClaudeCode(machine)
    machine.copy_install(first_claude_install)
    return claude


@pytest.fixture
def codex(machine, first_install):
    """Codex after `install.sh`, with the hooks not yet trusted."""
    machine.copy_environment(first_install)
    codex = Codex(machine)
    codex.install_output = machine.install().stdout
    return codex


@pytest.fixture
def copilot(machine, first_install):
    """Copilot CLI after `install.sh`."""
    machine.copy_environment(first_install)
    copilot = Copilot(machine)
    machine.install("--host", "copilot")
    return copilot


@pytest.fixture(scope="module")
def bare_openclaw(new_machine):
    """OpenClaw without the plugin, and not running. A Gateway is dear: use `openclaw` wherever it will do."""
    with new_machine() as machine:
        machine.add_uv()
        yield OpenClaw(machine)


@pytest.fixture(scope="session")
def openclaw(new_machine, first_install):
    """The one Gateway, after `install.sh`: it takes a minute or two to start, and 1.2 GB.

    Its tests share a conversation. It has a second agent, `coder`, with a workspace of its own.
    """
    with new_machine() as machine:
        machine.copy_environment(first_install)
        openclaw = OpenClaw(machine)
        agents = openclaw.settings()["agents"]
        agents["defaults"]["subagents"] = {"allowAgents": ["*"]}
        agents["entries"] = {
            "main": {"default": True, "workspace": str(machine.home / ".openclaw/workspace")},
            "coder": {"workspace": str(machine.home / "coder's own")},
        }
        openclaw.configure(agents=agents)
        machine.install()
        openclaw.start_gateway()
        yield openclaw


@pytest.fixture(autouse=True)
def machine(request, new_machine):
    """A new machine, or for a test of the shared Gateway its machine, where no rule is left behind."""
    if "openclaw" not in request.fixturenames:
        with new_machine() as machine:
            yield machine
        return
    machine = request.getfixturevalue("openclaw").machine
    yield machine
    if ids := [record["id"] for record in machine.records() if record["status"] != "rejected"]:
        machine.cli("forget", *ids)
