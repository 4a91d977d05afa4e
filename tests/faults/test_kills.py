import os
import subprocess
import sys

import pytest

from benchmarks import faults


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_random_kills_lose_nothing_and_double_nothing():
    command = [sys.executable, faults.__file__, "--kills", "30", "--seed", "1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert not result.stdout.startswith("30 kills, 0 of them")
