import json
import os
import subprocess
import sys

import pytest

from tests.support.downloads import REPOSITORY

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")


def kill(times, sabotage="pass"):
    program = f"import os; from benchmarks import faults; {sabotage}; faults.main()"
    command = [sys.executable, "-c", program, "--kills", str(times), "--seed", "1", "--json"]
    return json.loads(subprocess.check_output(command, cwd=REPOSITORY))


def test_random_kills_lose_nothing_and_double_nothing():
    report = kill(30)
    assert report["problems"] == []
    assert report["interrupted"] and report["commits"] and report["captures"]


def test_a_store_that_loses_its_writes_is_found_out():
    report = kill(4, "faults.commit = lambda *_: os.close(os.open(os.devnull, os.O_RDONLY))")
    assert report["commits"] and report["problems"]
