"""The `--hosts` option and the fresh-machine fixtures, loaded through pyproject.toml."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.support import downloads
from tests.support.machine import Machine

HOST_TESTS = Path(__file__).resolve().parents[1] / "hosts"


def pytest_addoption(parser):
    parser.addoption("--hosts", action="store_true", help="also run tests/hosts: real hosts and slow routes")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path == HOST_TESTS and not config.getoption("--hosts") else None


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory):
    """A context manager that gives a machine, for fixtures of any scope."""
    if os.name != "posix":
        pytest.skip("the scratch machine is built from symbolic links and POSIX tools")
    wheels = downloads.wheelhouse()

    @contextlib.contextmanager
    def create(name="machine"):
        with contextlib.closing(Machine(tmp_path_factory.mktemp("machine") / name, wheels)) as machine:
            yield machine
        # Environments are large, and say nothing about why a test failed.
        for folder in (machine.state / "env", machine.home / ".cache"):
            shutil.rmtree(folder, ignore_errors=True)

    return create


@pytest.fixture
def machine(new_machine):
    with new_machine() as machine:
        yield machine
