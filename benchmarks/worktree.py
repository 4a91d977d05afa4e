"""What git costs a watched call in a worktree of 50,000 files: python -m benchmarks.worktree [ROUNDS]

The call runs inline code, so the worktree is compared before and after it. Its two hooks are timed as whole
processes, in the large worktree and in one of a few files. The difference is given in runs of `git status`.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.hooks import HOOKS, ROOT, Cost, measure
from correction_memory.setup import state
from correction_memory.store.records import new_record
from correction_memory.store.store import Store

FILES = 50_000
GUARDS: dict[str, dict[str, Any]] = {
    "first_run, on every file": {"command": "git commit", "first_run": ["pytest"]},
    "a path, a tenth of the files": {"path": "part0/**"},
    "a command": {"command": "npm"},
}
CALL = {
    "tool_name": "Bash",
    "tool_input": {"command": "python3 -c \"open('part1/0/0.py', 'a').write('y = 1')\""},
    "tool_use_id": "call",
    "tool_response": {"stdout": ""},
}


def make_worktree(folder: Path, files: int, env: dict[str, str]) -> Path:
    for number in range(files):
        path = folder / f"part{number % 10}" / str(number // 200) / f"{number // 10}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x = 1\n")
    time.sleep(1)  # git reads again every file that is as new as its index.
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, env=env, check=True)
    return folder


def watched_call(folder: Path, env: dict[str, str]) -> Cost:
    costs = []
    for event in ("PreToolUse", "PostToolUse"):
        payload = {"session_id": folder.name, "cwd": str(folder), "hook_event_name": event, **CALL}
        costs.append(measure(["/bin/sh", "-c", HOOKS[event][0]["hooks"][0]["command"]], payload, env, folder))
        if event == "PreToolUse":
            with (folder / "part1/0/0.py").open("a") as file:
                file.write("y = 1\n")
    return Cost(sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs), 0, b"")


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 20
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        state.record_python(str(home), str(ROOT), sys.executable)
        env = {"HOME": str(home), "PATH": os.defpath, "CLAUDE_PLUGIN_ROOT": str(ROOT)}
        large = make_worktree(Path(scratch, "large"), FILES, env)
        small = make_worktree(Path(scratch, "small"), 20, env)
        for number, (name, guard) in enumerate(GUARDS.items()):
            env["CORRECTION_MEMORY_WORKSPACE"] = workspace = f"{scratch}/workspace{number}"
            guards = [{"level": "block", **guard}]
            with Store(workspace, time.time).transaction() as transaction:
                transaction.put(new_record("A rule", time.time(), status="approved", guards=guards))
            samples = [
                (
                    watched_call(large, env),
                    watched_call(small, env),
                    measure(["git", "status"], {}, env, large),
                )
                for _ in range(rounds)
            ]
            for clock in ("cpu", "wall"):
                watched, floor, status = (
                    statistics.median(getattr(cost, clock) for cost in costs) for costs in zip(*samples)
                )
                ratio = (watched - floor) / status
                print(
                    f"{name:30} {clock:4} {ratio:5.2f} x git status ({status * 1000:.0f} ms);"
                    f" both hooks take {watched * 1000:.0f} ms, and {floor * 1000:.0f} ms in a small worktree"
                )


if __name__ == "__main__":
    main()
