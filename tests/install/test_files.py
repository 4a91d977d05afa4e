import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from correction_memory.programs import ProgramFailed, run
from correction_memory.setup import bundle, state
from tests.support.downloads import REPOSITORY


def test_two_folders_swap(tmp_path):
    folder = tmp_path / "lib"
    for name in ("new", "old"):
        state.write_atomically(folder / name / "version", name.encode())
    state.swap_folders(str(folder / "new"), str(folder / "old"))
    versions = {path.name: (path / "version").read_text() for path in folder.iterdir()}
    assert versions == {"new": "old", "old": "new"}


def test_the_build_lock_has_one_holder_at_a_time(home):
    with state.build_lock(str(home)) as first, state.build_lock(str(home)) as second:
        assert (first, second) == (True, False)
    with state.build_lock(str(home)) as later:
        assert later


def test_hooks_that_start_without_a_shell_keep_their_words_through_a_second_install(home):
    def hooks(file):
        events = json.loads(file.read_bytes())["hooks"].values()
        return [hook for entries in events for entry in entries for hook in entry["hooks"]]

    original, copy = REPOSITORY / "hooks/hooks.json", home / "hooks.json"
    shutil.copy(original, copy)
    for python in ("C:\\old\\python.exe", "C:\\张伟\\python.exe"):
        bundle.start_hooks_without_shell(copy, python)
    for before, after in zip(hooks(original), hooks(copy)):
        assert after["command"] == "C:\\张伟\\python.exe"
        assert after["args"][2:4] == ["${CLAUDE_PLUGIN_ROOT}/hooks/entry.py", "hook"]
        assert before["command"].endswith(" ".join(after["args"][3:]))


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_a_program_that_gives_no_answer_ends_with_its_children(tmp_path, monkeypatch):
    """The child echoes from one named pipe to another, which shows without a wait whether it lives."""
    to_child, from_child = tmp_path / "to", tmp_path / "from"
    os.mkfifo(to_child)
    os.mkfifo(from_child)
    communicate = subprocess.Popen.communicate
    with ExitStack() as stack:
        question = stack.enter_context(open(to_child, "r+b", buffering=0))
        answers = []

        def once_the_child_runs(process, stdin, seconds):
            answers.append(stack.enter_context(open(from_child, "rb")))  # This waits for the other end.
            return communicate(process, stdin, seconds)

        monkeypatch.setattr(subprocess.Popen, "communicate", once_the_child_runs)
        with pytest.raises(ProgramFailed, match="no answer"):
            run("sh", "-c", 'head -n 1 <"$0" >"$1" &', to_child, from_child, timeout=0)
        question.write(b"alive\n")
        assert answers[0].read() == b""
