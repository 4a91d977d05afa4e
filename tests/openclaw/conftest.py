import shutil

import pytest

from tests.support.openclaw_hooks import OpenClawHooks


@pytest.fixture
def gateway(home, workspace):
    return OpenClawHooks(home)


@pytest.fixture
def node():
    return shutil.which("node") or pytest.skip("Node.js is not installed")
