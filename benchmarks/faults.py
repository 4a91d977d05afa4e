"""Kills concurrent captures, reviews, applies and undos with SIGKILL, and checks what is left.

    python -m benchmarks.faults [--kills 1000] [--seed 0] [--json]

Workers are forked from a warm process, so that they die in the product and not in Python's start-up.
Half are killed from outside at a random moment. The others kill themselves at a random file operation,
which for half of them is one inside a commit.
Needs fork, so Linux or macOS. The seed fixes the choices, but not how the workers interleave.
"""

from __future__ import annotations

import argparse
import io
import itertools
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest import mock

from correction_memory.app import capturing
from correction_memory.app.adding import add
from correction_memory.app.context import Context
from correction_memory.app.reviewing import reviewer_for
from correction_memory.errors import NotFoundError
from correction_memory.hook import run_hook
from correction_memory.hosts.registry import HOSTS
from correction_memory.model import records
from correction_memory.model.lifecycle import LIVE
from correction_memory.review.decision import Action, Decision
from correction_memory.review.undo import undo
from correction_memory.store import blocks
from correction_memory.store.commit import Intent, commit
from correction_memory.store.layout import Layout
from correction_memory.store.store import Store

WORKERS = 4
KILLS_A_STORE = 50
FILE_OPERATIONS = ("open", "write", "fsync", "replace", "unlink")
USERS_TEXT = "# My project\n\n" + "A line that the user wrote.\n" * 2000
ACTIONS: tuple[Action, ...] = ("approve", "apply", "apply", "reject", "forget")


def before_file_operations(callback: Callable[[str, tuple[Any, ...]], None]) -> Any:
    """A patch that calls back with each operation's name and arguments."""

    def watched(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            callback(name, arguments)
            return operation(*arguments, **options)

        return run

    patches: dict[str, Any] = {name: watched(name, getattr(os, name)) for name in FILE_OPERATIONS}
    return mock.patch.multiple(os, **patches)


class Scene:
    """A scratch home, project and workspace, and a log of what was begun and what was acknowledged."""

    def __init__(self, folder: Path) -> None:
        self.project, self.log = folder / "project", folder / "events.jsonl"
        self.instructions = self.project / "CLAUDE.md"
        (self.project / ".git").mkdir(parents=True)
        self.instructions.write_text(USERS_TEXT)
        self.store = Store(str(folder / "workspace"), time.time)
        os.environ.clear()
        os.environ.update(HOME=str(folder / "home"), CORRECTION_MEMORY_WORKSPACE=self.store.layout.root)
        os.chdir(self.project)

    def note(self, kind: str, value: object = None) -> None:
        with open(self.log, "ab", buffering=0) as log:
            log.write(b"\n" + json.dumps([kind, value]).encode())

    def events(self) -> list[tuple[str, Any]]:
        lines = self.log.read_text().splitlines()
        return [tuple(json.loads(line)) for line in lines if line.endswith("]")]


class Worker:
    def __init__(self, scene: Scene, chance: random.Random) -> None:
        self.scene, self.chance, self.committing = scene, chance, False

    def run_until_killed(self, operations: int | None, in_commit: bool) -> None:
        def count_down(name: str, arguments: tuple[Any, ...]) -> None:
            if (self.committing or not in_commit) and next(passed) == operations:
                os.kill(os.getpid(), signal.SIGKILL)

        passed = itertools.count()
        before_file_operations(count_down).start()
        mock.patch("correction_memory.store.transaction.commit", self.noted_commit).start()
        # A hook that does not wait for the lock parks its capture, which is otherwise rare.
        mock.patch.object(capturing, "_LOCK_WAIT_SECONDS", self.chance.choice([0, 1])).start()
        while True:
            self.chance.choice([self.capture, self.capture, self.log, self.decide, self.decide, self.undo])()

    def noted_commit(self, layout: Layout, intent: Intent) -> None:
        """Runs under the lock, so the log has the changes in their true order."""
        changes = [change for lines in intent.files.values() for change in lines.items()]
        statuses = dict.fromkeys(key for key, _ in changes) | {k: new["status"] for k, new in changes if new}
        self.scene.note("writing", statuses)
        self.committing = True
        commit(layout, intent)
        self.committing = False
        self.scene.note("written", statuses)

    def capture(self) -> None:
        word = f"widget{self.chance.randrange(150)}x"  # Few enough that some are said again.
        payload = {"prompt": f"Correction: always use {word}", "session_id": "s", "cwd": os.getcwd()}
        sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
        reply = io.BytesIO()
        self.scene.note("saying", word)
        with redirect_stdout(io.TextIOWrapper(reply)):
            run_hook("prompt", str(Path(__file__).parents[1]))
            message = json.loads(reply.getvalue())["systemMessage"]
        if word not in message:
            raise RuntimeError(f"the hook said: {message}")
        self.scene.note("said", word)

    def log(self) -> None:
        agent, text = self.chance.choice([None, "coder"]), f"Keep part{self.chance.getrandbits(40)} small"
        add(Context.here(HOSTS), records.new_record(text, time.time(), agent=agent, target="memory"), "log")

    def decide(self) -> None:
        context = Context.here(HOSTS)
        if ids := list(context.store.read().records):
            chosen = self.chance.sample(ids, min(len(ids), self.chance.randint(1, 6)))
            with suppress(NotFoundError):  # Another worker has undone it.
                reviewer_for(context).decide(
                    [Decision(action=self.chance.choice(ACTIONS), ids=chosen, target="memory")]
                )

    def undo(self) -> None:
        with suppress(NotFoundError):
            undo(Context.here(HOSTS).store)


def start_worker(scene: Scene, chance: random.Random) -> tuple[int, float]:
    """Its process id, and when to kill it if it has not killed itself."""
    way = chance.choice(["outside", "outside", "anywhere", "in a commit"])
    operations = None if way == "outside" else chance.randrange(150 if way == "anywhere" else 40)
    worker = Worker(scene, random.Random(chance.random()))
    if pid := os.fork():
        return pid, time.monotonic() + (chance.uniform(0.01, 1.5) if operations is None else 60)
    try:
        worker.run_until_killed(operations, way == "in a commit")
    except BaseException:
        scene.note("failed", traceback.format_exc())
    finally:
        os._exit(1)


def kill_workers(scene: Scene, kills: int, chance: random.Random) -> list[str]:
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
                problems += check_instructions(scene.instructions.read_text())
        time.sleep(0.002)
    return problems


def check_instructions(text: str) -> list[str]:
    block = rf"\n{blocks.BEGIN}\n{blocks.HEADING}\n(- [^\n]+ <!-- rule:\w+ -->\n)+{blocks.END}\n"
    whole = text.startswith(USERS_TEXT) and re.fullmatch(f"({block})?", text[len(USERS_TEXT) :])
    return [] if whole else [f"half-written instruction file: {text[-300:]!r}"]


def check_records(scene: Scene) -> list[str]:
    """A change that was begun may have happened, and one that was acknowledged must have."""
    snapshot, events = scene.store.read(), scene.events()
    problems = [*snapshot.problems, *(value for kind, value in events if kind == "failed")]
    if (faults := Path(scene.store.layout.faults)).exists():
        problems += faults.read_text().splitlines()
    allowed: dict[str, set[str | None]] = {}
    for kind, statuses in events:
        for key, status in statuses.items() if kind in ("writing", "written") else ():
            # Before it is first written, a capture may show as parked.
            allowed[key] = {status} | (allowed.get(key, {None, "pending"}) if kind == "writing" else set())
    for key, statuses in allowed.items():
        if (found := snapshot.records[key]["status"] if key in snapshot.records else None) not in statuses:
            problems.append(f"{key} is {found}, but should be one of {statuses}")
    begun, acknowledged = (Counter(word for k, word in events if k == kind) for kind in ("saying", "said"))
    for word in begun:
        stored = sum(record["count"] for record in snapshot.records.values() if word in record["correction"])
        if not acknowledged[word] <= stored <= begun[word]:
            problems.append(
                f"{word}: begun {begun[word]}, acknowledged {acknowledged[word]}, stored {stored}"
            )
    live = {key for key, record in snapshot.records.items() if record["status"] in LIVE}
    if live != {rule["id"] for rule in scene.store.index().rules()}:
        problems.append("the index differs from the records")
    return problems


def check_files(scene: Scene) -> list[str]:
    """Once a writer has tidied up, the files themselves are right."""
    layout, stored = scene.store.layout, scene.store.read().records
    paths = [*Path(layout.rules).glob("*.jsonl"), *Path(layout.state).glob("[pr]e*.jsonl")]
    lines = [json.loads(line)["id"] for path in paths for line in path.read_text().splitlines()]
    marked = re.findall(r"<!-- rule:(\w+) -->", scene.instructions.read_text())
    applied = [key for key, record in stored.items() if record["status"] == "applied"]
    pairs = {"lines and records": (lines, list(stored)), "marked and applied rules": (marked, applied)}
    return [f"{what} differ: {set(a) ^ set(b)}" for what, (a, b) in pairs.items() if sorted(a) != sorted(b)]


def run_scene(scene: Scene, kills: int, chance: random.Random) -> list[str]:
    warming = Worker(scene, chance)
    for step in (warming.log, warming.capture, warming.decide, warming.undo):
        step()
    problems = kill_workers(scene, kills, chance) + check_records(scene)
    with scene.store.transaction():
        pass
    return problems + check_records(scene) + check_files(scene)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    chance, problems, events = random.Random(options.seed), [], Counter[str]()
    for done in range(0, options.kills, KILLS_A_STORE):
        with tempfile.TemporaryDirectory() as folder:
            scene = Scene(Path(folder).resolve())
            problems += run_scene(scene, min(KILLS_A_STORE, options.kills - done), chance)
            events.update(kind for kind, _ in scene.events())
            os.chdir("/")
    interrupted, commits, captures = events["writing"] - events["written"], events["written"], events["said"]
    if options.json:
        counts = {"interrupted": interrupted, "commits": commits, "captures": captures}
        print(json.dumps({**counts, "problems": problems}))
    else:
        print(f"{options.kills} kills, {interrupted} of them inside a commit")
        print(f"{commits} commits and {captures} captures acknowledged")
        print("\n".join([f"{len(problems)} problems", *problems[:20]]))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
