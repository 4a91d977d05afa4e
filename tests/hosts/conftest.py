"""Real hosts on scratch machines. `tests/run --hosts` installs the pinned copies that these fixtures run."""

from __future__ import annotations

import pytest

from tests.hosts.rigs.claude_code import ClaudeCode
from tests.hosts.rigs.openclaw import OpenClaw


@pytest.fixture
def bare_claude(machine):
    """Claude Code without the plugin."""
    machine.add_uv()
    return ClaudeCode(machine)


@pytest.fixture
def claude(bare_claude):
    """Claude Code after `install.sh`."""
    bare_claude.machine.install()
    return bare_claude


@pytest.fixture(scope="module")
def bare_openclaw(new_machine):
    """OpenClaw without the plugin, and not running. Override this in a module to change its settings."""
    with new_machine() as machine:
        machine.add_uv()
        yield OpenClaw(machine)


@pytest.fixture(scope="module")
def openclaw(bare_openclaw):
    """A Gateway after `install.sh`, shared by a module: it takes a minute or two to start, and 1.2 GB.

    `ClaudeCode(openclaw.machine)`, then `machine.install("--host", "claude")`, puts both hosts on one store.
    """
    bare_openclaw.machine.install()
    bare_openclaw.start_gateway()
    return bare_openclaw
