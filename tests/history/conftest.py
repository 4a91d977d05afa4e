import os

import pytest

from correction_memory.history import replay
from tests.support.transcripts import FakeOpenClaw, Transcripts


@pytest.fixture(autouse=True)
def ample_time(monkeypatch):
    """On a busy machine, the time limits would make results vary."""
    monkeypatch.setattr(replay, "_SECONDS", 600)


@pytest.fixture
def past(home, project):
    return Transcripts(home, project)


@pytest.fixture
def openclaw(tmp_path, home, monkeypatch):
    if os.name != "posix":
        pytest.skip("the stand-in is a shell script")
    return FakeOpenClaw(tmp_path / "fake-openclaw", monkeypatch)
