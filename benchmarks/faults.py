"""Kills concurrent writers with SIGKILL, and checks that nothing acknowledged is lost or doubled.

    python -m benchmarks.faults [--kills 1000] [--seed 0] [--json]

Workers are forked from a warm process, so that they die in the product and not in Python's start-up.
Half are killed from outside at a random moment. The others kill themselves at a random file operation,
which for half of them is one inside a commit. fault_scenes.py has what they do.
Needs fork, so Linux or macOS. The seed fixes the choices, but not how the workers interleave.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

from benchmarks.fault_scenes import Chat, Scene, Team
from correction_memory.capture import capturing
from correction_memory.store.commit import Intent, commit
from correction_memory.store.layout import Layout

WORKERS = 4
KILLS_A_SCENE = 50
FILE_OPERATIONS = ("open", "write", "fsync", "replace", "unlink")
ACKNOWLEDGED = {
    "commits": ("written",),
    "captures": ("said", "typed"),
    "answers": ("reworded",),
    "shares": ("shared",),
    "trusts": ("trusted",),
    "syncs": ("synced",),
}


def before_file_operations(callback: Callable[[str, tuple[Any, ...]], None]) -> Any:
    """A patch that calls back with each operation's name and arguments."""

    def watched(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            callback(name, arguments)
            return operation(*arguments, **options)

        return run

    patches: dict[str, Any] = {name: watched(name, getattr(os, name)) for name in FILE_OPERATIONS}
    return mock.patch.multiple(os, **patches)


class Worker:
    def __init__(self, scene: Scene, chance: Random) -> None:
        self.scene, self.chance, self.committing = scene, chance, False

    def run_until_killed(self, operations: int | None, in_commit: bool) -> None:
        def count_down(name: str, arguments: tuple[Any, ...]) -> None:
            if (self.committing or not in_commit) and next(passed) == operations:
                os.kill(os.getpid(), signal.SIGKILL)

        passed = itertools.count()
        before_file_operations(count_down).start()
        self.noting_commits().start()
        # A hook that does not wait for the lock parks its capture, which is otherwise rare.
        mock.patch.object(capturing, "_LOCK_WAIT_SECONDS", self.chance.choice([0, 1])).start()
        while True:
            step = self.chance.choice(self.scene.steps())
            self.scene.note("starting", step.__name__)
            step(self.chance)
            self.scene.note("finished", step.__name__)

    def noting_commits(self) -> Any:
        return mock.patch("correction_memory.store.transaction.commit", self._noted_commit)

    def _noted_commit(self, layout: Layout, intent: Intent) -> None:
        """Runs under the lock, so the log has the changes in their true order."""
        changes = [change for lines in intent.files.values() for change in lines.items()]
        statuses = dict.fromkeys(key for key, _ in changes) | {k: new["status"] for k, new in changes if new}
        self.scene.note("writing", {"in": layout.root, "statuses": statuses})
        self.committing = True
        commit(layout, intent)
        self.committing = False
        self.scene.note("written", {"in": layout.root, "statuses": statuses})


def start_worker(scene: Scene, chance: Random) -> tuple[int, float]:
    """Its process id, and when to kill it if it has not killed itself."""
    way = chance.choice(["outside", "outside", "anywhere", "in a commit"])
    operations = None if way == "outside" else chance.randrange(150 if way == "anywhere" else 40)
    worker = Worker(scene, Random(chance.random()))
    if pid := os.fork():
        return pid, time.monotonic() + (chance.uniform(0.01, 0.8) if operations is None else 60)
    try:
        worker.run_until_killed(operations, way == "in a commit")
    except BaseException:
        scene.note("failed", traceback.format_exc())
    finally:
        os._exit(1)


def kill_workers(scene: Scene, kills: int, chance: Random) -> list[str]:
    running: dict[int, float] = {}
    problems = []
    while kills or running:
        while kills and len(running) < WORKERS:
            running.update([start_worker(scene, chance)])
            kills -= 1
        for pid, deadline in list(running.items()):
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            if os.waitpid(pid, os.WNOHANG)[0]:
                del running[pid]
                problems += scene.check_users_files()
        time.sleep(0.002)
    return problems


def run_scene(scene: Scene, kills: int, chance: Random) -> list[str]:
    with Worker(scene, chance).noting_commits():
        for step in scene.steps():
            step(chance)
    problems = kill_workers(scene, kills, chance) + scene.check_commits()
    return problems + scene.check_tidied() + scene.check_commits() + scene.check_steps()


def run(kills: int, chance: Random) -> dict[str, Any]:
    problems, events, killed_in = [], Counter[str](), Counter[str]()
    each = min(KILLS_A_SCENE, (kills + 1) // 2)
    for done, kind in zip(range(0, kills, each), itertools.cycle([Chat, Team])):
        folder = Path(tempfile.mkdtemp()).resolve()
        try:
            scene = kind(folder)
            problems += run_scene(scene, min(each, kills - done), chance)
            events.update(name for name, _ in scene.events())
            killed_in += Counter(scene.noted("starting")) - Counter(scene.noted("finished"))
        finally:
            os.chdir("/")
            shutil.rmtree(folder, ignore_errors=True)
        print(f"{min(done + each, kills)} kills, {len(problems)} problems", file=sys.stderr)
    return {
        "interrupted": events["writing"] - events["written"],
        "killed_in": dict(killed_in.most_common()),
        "acknowledged": {what: sum(map(events.__getitem__, kinds)) for what, kinds in ACKNOWLEDGED.items()},
        "problems": problems,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    report = run(options.kills, Random(options.seed))
    if options.json:
        print(json.dumps(report))
    else:
        print(f"{options.kills} kills, {report['interrupted']} of them inside a commit")
        for heading in ("killed_in", "acknowledged"):
            print(f"{heading.replace('_', ' ')}:", ", ".join(f"{k} {n}" for k, n in report[heading].items()))
        print("\n".join([f"{len(report['problems'])} problems", *report["problems"][:20]]))
    return 1 if report["problems"] else 0


if __name__ == "__main__":
    sys.exit(main())
