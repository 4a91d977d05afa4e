import pytest

from tests.support.installs import copy_of_repository


@pytest.fixture
def source(machine):
    return copy_of_repository(machine.root / "down loads" / "correction-memory 0.1")
