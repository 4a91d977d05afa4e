"""Every test gets a scratch home, so that none can reach real corrections, transcripts or hosts."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from correction_memory.store.store import Store
from tests.support.claude_hooks import ClaudeHooks
from tests.support.clock import Clock
from tests.support.commands import Commands
from tests.support.seeding import make_repository

HOST_VARIABLES = ("CLAUDE", "ANTHROPIC", "OPENCLAW", "CORRECTION_MEMORY", "XDG_", "GIT_CONFIG", "GIT_DIR")

settings.register_profile(
    "seeded", derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")


def path_without_hosts(root):
    """PATH, with any folder that holds a real host swapped for links to its other programs."""
    folders = []
    for number, folder in enumerate(os.environ.get("PATH", "").split(os.pathsep)):
        if any(shutil.which(host, path=folder) for host in ("claude", "openclaw")):
            links = root / str(number)
            links.mkdir()
            for program in Path(folder).iterdir():
                if program.stem not in ("claude", "openclaw"):
                    (links / program.name).symlink_to(program)
            folder = str(links)
        folders.append(folder)
    return os.pathsep.join(folders)


@pytest.fixture(scope="session")
def safe_path(tmp_path_factory):
    return path_without_hosts(tmp_path_factory.mktemp("path"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, safe_path):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(HOST_VARIABLES) or name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("PATH", safe_path)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def workspace(tmp_path, home, monkeypatch):
    folder = tmp_path / "work space"
    monkeypatch.setenv("CORRECTION_MEMORY_WORKSPACE", str(folder))
    return folder


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(workspace, clock):
    return Store(str(workspace), clock)


@pytest.fixture
def project(tmp_path, home, monkeypatch):
    """A repository, which is also the current folder."""
    folder = make_repository(tmp_path / "api")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(workspace):
    return Commands()


@pytest.fixture
def hooks(home, workspace, project):
    return ClaudeHooks(home, project)
