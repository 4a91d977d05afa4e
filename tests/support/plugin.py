"""The options, the order of work and the fresh-machine fixtures, loaded through pyproject.toml."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.support import downloads
from tests.support.machine import Machine

HOST_TESTS = Path(__file__).resolve().parents[1] / "hosts"
# A test that uses one of these (folder/fixture) needs no mark to be left for --release.
RELEASE_FIXTURES = ("hosts/openclaw", "hosts/bare_openclaw", "hosts/releases", "hosts/windows")
# The tests that use one of these go to one worker, so that it is made once.
COSTLY_FIXTURES = (*RELEASE_FIXTURES, "release/upgraded", "release/after_0_2")
# Those start first, and then these, so that no worker is left with a long test at the end.
SLOW_FOLDERS = ("hosts", "install", "release", "faults", "transfer")


def pytest_addoption(parser):
    parser.addoption("--hosts", action="store_true", help="also run tests/hosts, which drive real hosts")
    parser.addoption("--release", action="store_true", help="also run the slow tests, marked `release`")


def pytest_configure(config):
    config.addinivalue_line("markers", "release: too slow for every change, so it runs only with --release")


def pytest_ignore_collect(collection_path, config):
    wants_hosts = config.getoption("--hosts") or config.getoption("--release")
    return True if collection_path == HOST_TESTS and not wants_hosts else None


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Marks before xdist reads the marks, and sorts after pytest has."""

    def kind(item):
        folder = item.path.parent.name
        used = {f"{folder}/{name}" for name in item.fixturenames}
        return next((name for name in COSTLY_FIXTURES if name in used), folder)

    for item in items:
        if kind(item) in COSTLY_FIXTURES:
            item.add_marker(pytest.mark.xdist_group(kind(item).partition("/")[2]))
        if kind(item) in RELEASE_FIXTURES:
            item.add_marker(pytest.mark.release)
    if not config.getoption("--release"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("release")])
        items[:] = [item for item in items if not item.get_closest_marker("release")]
    yield
    places = {name: place for place, name in enumerate((*COSTLY_FIXTURES, *SLOW_FOLDERS))}
    items.sort(key=lambda item: places.get(kind(item), len(places)))


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory):
    """A context manager that gives a machine, for fixtures of any scope."""
    if os.name != "posix":
        pytest.skip("the scratch machine is built from symbolic links and POSIX tools")
    wheels = downloads.wheelhouse()

    @contextlib.contextmanager
    def create(name="machine"):
        # Short, because hosts put sockets in the machine's TMPDIR, and a socket's path has about 100 bytes.
        with contextlib.closing(Machine(tmp_path_factory.mktemp("m") / name, wheels)) as machine:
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
