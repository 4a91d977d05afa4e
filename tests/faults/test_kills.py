import json
import os
import subprocess
import sys

import pytest

from tests.support.downloads import REPOSITORY

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")


def kill(times, sabotage="pass"):
    program = f"import os; from benchmarks import faults, fault_scenes; {sabotage}; faults.main()"
    command = [sys.executable, "-c", program, "--kills", str(times), "--seed", "1", "--json"]
    return json.loads(subprocess.check_output(command, cwd=REPOSITORY))


def test_random_kills_lose_nothing_and_double_nothing():
    report = kill(40)
    assert report["problems"] == []
    assert report["interrupted"] and all(report["acknowledged"].values())


@pytest.mark.parametrize(
    ("sabotage", "finding"),
    [
        ("faults.commit = lambda *_: os.close(os.open(os.devnull, os.O_RDONLY))", "should be one of"),
        ("fault_scenes.Session.add = lambda *_: None", "notes of"),
        ("fault_scenes.usage._add = lambda *_, **__: None", "calls: asking"),
        ("fault_scenes.sharing.replace_users_file = lambda *_: None", "the team's file: lost"),
    ],
)
def test_a_writer_that_loses_its_writes_is_found_out(sabotage, finding):
    assert finding in " ".join(kill(2, sabotage)["problems"])
