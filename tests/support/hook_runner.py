"""Runs a hook: in this process, which is far quicker, or in a real one where that is the point."""

import contextlib
import io
import json
import os
import re
import shlex
import subprocess
import sys
import threading
from unittest import mock

from correction_memory.entry import run_hook
from tests.support.downloads import REPOSITORY


def hook_words(command):
    """What follows `hook` on a command line of a hooks.json."""
    return shlex.split(re.search(r'launch\.sh"? hook ([^;|&]*)', command)[1])


def start_hook(words, cwd=None, environment=None):
    """Start a real process, through the launcher where there is an `sh` to run it."""
    launcher = ["sh", REPOSITORY / "hooks/launch.sh"]
    if os.name == "nt":
        launcher = [sys.executable, "-I", "-S", REPOSITORY / "hooks/entry.py"]
    return subprocess.Popen(
        [*launcher, "hook", *words],
        cwd=cwd,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def hook_output(words, data, cwd=None, environment=None, real_process=False):
    """What the hook prints. Whatever it is given, it must exit 0 and leave stderr empty.

    Threads share one environment and one stdin, so a hook that a thread fires is a real process.
    """
    if real_process or threading.current_thread() is not threading.main_thread():
        process = start_hook(words, cwd, environment)
        stdout, stderr = process.communicate(data, timeout=120)
        assert process.returncode == 0
    else:
        stdout, stderr = _in_this_process(words, data, cwd, environment)
    assert stderr == b""
    return stdout


def hook_reply(*arguments, **options):
    """The one JSON object that the hook prints, or an empty one if it prints nothing."""
    return json.loads(hook_output(*arguments, **options) or "{}")


def _in_this_process(words, data, cwd, environment):
    stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(given), "utf-8") for given in (data, b"", b""))
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr))
        stack.enter_context(mock.patch.dict(os.environ, environment or {}))
        if cwd:
            stack.callback(os.chdir, os.getcwd())
            os.chdir(cwd)
        run_hook(*words, str(REPOSITORY))
    return stdout.detach().getvalue(), stderr.detach().getvalue()
