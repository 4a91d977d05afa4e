"""Shared by the tests of the install routes."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from correction_memory.setup.bundle import HOST_FILES
from tests.support.downloads import REPOSITORY

CORRECTION = "No, don't use pip in this repo. Use uv instead."
_EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit", "tool": "PreToolUse"}


def copy_of_repository(folder):
    """A download of the project that a test may edit or delete."""
    folder.mkdir(parents=True)
    for name in (
        *HOST_FILES,
        "correction_memory",
        "install.py",
        "install.sh",
        "pyproject.toml",
        ".gitignore",
    ):
        if (REPOSITORY / name).is_dir():
            shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(REPOSITORY / name, folder / name)
    return folder


def commit_all(machine, folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Release"]):
        machine.run("git", *arguments, cwd=folder)


def append(file, text):
    file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")


def require(source, requirement):
    append(source / "correction_memory/setup/requirements.txt", requirement + "\n")


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if not path.is_dir())


def hook(machine, root, event, **fields):
    """Run one hook from the bundle in `root`, and return its reply."""
    payload = {"hook_event_name": _EVENTS[event], "session_id": "s", "cwd": str(machine.project), **fields}
    result = machine.run("sh", root / "hooks/launch.sh", "hook", event, input=json.dumps(payload))
    assert result.stderr == ""
    return json.loads(result.stdout or "{}")


def assert_loop_works(machine, root):
    """A typed correction is approved on the command line, and heads a subagent's task."""
    hook(machine, root, "prompt", prompt=CORRECTION)
    [record] = machine.records("--status", "pending")
    machine.cli("approve", record["id"])
    task = {"description": "Look", "prompt": "List the files.", "subagent_type": "Explore"}
    reply = hook(machine, root, "tool", tool_name="Agent", tool_input=task)
    assert record["correction"] in reply["hookSpecificOutput"]["updatedInput"]["prompt"]
