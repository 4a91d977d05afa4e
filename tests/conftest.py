"""Every test gets a scratch home, so that none can reach real corrections, transcripts or hosts."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from correction_memory.store.store import Store
from tests.support.claude_hooks import ClaudeHooks
from tests.support.clock import Clock
from tests.support.commands import Commands
from tests.support.model import ScriptedModel
from tests.support.seeding import make_repository

HOSTS = ("claude", "codex", "copilot", "openclaw")
HOST_VARIABLES = (*map(str.upper, HOSTS), "ANTHROPIC", "OPENAI", "CORRECTION_MEMORY", "XDG_", "GIT_")

settings.register_profile(
    "seeded", derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=30)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")


def path_without_hosts(root):
    """PATH, with any folder that holds a real host swapped for links to its other programs."""
    folders = []
    for number, folder in enumerate(os.environ.get("PATH", "").split(os.pathsep)):
        if any(shutil.which(host, path=folder) for host in HOSTS):
            links = root / str(number)
            links.mkdir()
            for program in Path(folder).iterdir():
                if program.stem not in HOSTS:
                    (links / program.name).symlink_to(program)
            folder = str(links)
        folders.append(folder)
    return os.pathsep.join(folders)


def move_home(patch, folder):
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(folder))
    patch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))


def pytest_configure(config):
    """For the whole run, because imports and the wider fixtures come before any test's own home."""
    scratch, patch = tempfile.TemporaryDirectory(prefix="correction-memory-tests-"), pytest.MonkeyPatch()
    config.add_cleanup(scratch.cleanup)
    config.add_cleanup(patch.undo)
    for name in list(os.environ):
        if name.startswith(HOST_VARIABLES) or name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
            patch.delenv(name)
    patch.setenv("PATH", path_without_hosts(Path(scratch.name)))
    move_home(patch, Path(scratch.name))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    move_home(monkeypatch, folder)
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


@pytest.fixture
def model(tmp_path, workspace):
    """The workspace's settings name it as `model_command`."""
    return ScriptedModel(tmp_path / "model", workspace)
