"""The `--hosts` option, the order of work and the fresh-machine fixtures, loaded through pyproject.toml."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.support import downloads
from tests.support.machine import Machine

HOST_TESTS = Path(__file__).resolve().parents[1] / "hosts"
# The tests that use one of these fixtures go to one worker, so that it is made once.
COSTLY_FIXTURES = ("openclaw", "releases", "upgraded")
# These start first, in this order, so that no worker is left with a long test at the end.
SLOW_FOLDERS = ("hosts", "install", "release", "faults", "transfer")


def pytest_addoption(parser):
    parser.addoption("--hosts", action="store_true", help="also run tests/hosts: real hosts and slow routes")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path == HOST_TESTS and not config.getoption("--hosts") else None


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Marks before xdist reads the marks, and sorts after pytest has."""

    def place(item):
        traits = [name in item.fixturenames for name in COSTLY_FIXTURES]
        return traits + [name == item.path.parent.name for name in SLOW_FOLDERS]

    for item in items:
        if shared := next((name for name in COSTLY_FIXTURES if name in item.fixturenames), None):
            item.add_marker(pytest.mark.xdist_group(shared))
    yield
    items.sort(key=place, reverse=True)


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


@pytest.fixture(scope="session")
def first_install(new_machine):
    """The one real install that other machines copy. No test may change it."""
    with new_machine() as machine:
        machine.add_uv()
        machine.install()
        yield machine


@pytest.fixture
def installed(machine, first_install):
    """A machine with no host, after `install.sh`."""
    machine.add_uv()
    machine.copy_install(first_install)
    return machine
