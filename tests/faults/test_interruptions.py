"""Every kind of change, cut short at each of its file operations in turn: it happens whole or not at all."""

import errno
import itertools
import os
import re
import shutil
import signal
import traceback
from pathlib import Path

import pytest

from benchmarks.faults import before_file_operations
from correction_memory.errors import StoreError
from correction_memory.hosts.claude_code.files import ClaudeTargets
from correction_memory.review.decide import Decision
from correction_memory.review.undo import undo_last
from correction_memory.share.importing import import_records
from correction_memory.share.purge import purge
from correction_memory.store.records import new_record
from correction_memory.store.snapshot import park
from correction_memory.store.store import Store
from tests.support.seeding import add, reviewer_of

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


class World:
    """An applied rule, two captures whose files share a folder, and one whose file is yet to be made."""

    def __init__(self, folder, clock):
        self.folder, self.saved = folder, folder.with_name("saved")
        self.store = Store(str(folder / "workspace"), clock)
        (folder / "claude" / "agents").mkdir(parents=True)
        for agent in ("coder", "writer", "tester"):
            (folder / "claude" / "agents" / f"{agent}.md").write_text(f"You are the {agent}.\n" * 20)
            add(self.store, f"Rule for the {agent}", id=agent, agent=agent, status="pending")
        add(self.store, "Be brief", id="brief", status="pending", target="preference")
        self.decide("apply", "tester")

    def decide(self, action, *ids, **fields):
        reviewer = reviewer_of(self.store, ClaudeTargets(str(self.folder / "claude"), None))
        reviewer.decide([Decision(action=action, ids=list(ids), **fields)])

    def captures(self, *texts):
        return [new_record(text, self.store.now(), status="pending", context=text) for text in texts]

    def write_nothing(self):
        with self.store.transaction():
            pass

    def records(self):
        snapshot = self.store.read()
        assert not snapshot.problems
        live = {
            key for key, record in snapshot.records.items() if record["status"] in ("approved", "applied")
        }
        assert {rule["id"] for rule in self.store.index().rules()} == live
        return sorted((r["correction"], r["status"], r["count"]) for r in snapshot.records.values())

    def instructions(self):
        return {path.name: re.sub(r"rule:\w+", "", path.read_text()) for path in self.folder.rglob("*.md")}

    def rehearse(self, change):
        """The state before and after the change, which is then taken back."""
        shutil.copytree(self.folder, self.saved)
        before = self.records(), self.instructions()
        change(self)
        return before, (self.records(), self.instructions())

    def restore(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.saved, self.folder)


CHANGES = {
    "capture": lambda world: add(world.store, "Use tabs", status="pending", context="no, use tabs"),
    "apply": lambda world: world.decide("apply", "coder", "writer", "brief"),
    "modify": lambda world: world.decide("modify", "tester", text="Reworded"),
    "forget": lambda world: world.decide("forget", "tester"),
    "undo": lambda world: undo_last(reviewer_of(world.store)),
    "import": lambda world: import_records(world.store, world.captures(*(f"Item {n}" for n in range(8)))),
    "purge": lambda world: purge(world.store, ["tester"]),
    "fold": World.write_nothing,
}


@pytest.fixture(params=CHANGES)
def case(request, tmp_path, clock):
    world = World(tmp_path / "world", clock)
    if request.param == "fold":
        for capture in world.captures("Be brief", "Use tabs"):
            park(world.store.layout, capture)
    return world, CHANGES[request.param], *world.rehearse(CHANGES[request.param])


def in_child(function, *arguments):
    """Its exit status, or the negative of the signal that ended it."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        os._exit(function(*arguments) or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(99)


def at_operation(number, fault):
    passed = itertools.count()
    return before_file_operations(lambda *operation: fault(*operation) if next(passed) == number else None)


def die(name, arguments):
    if name == "write" and len(arguments[1]) > 1024:  # Only a long write can be torn.
        os.write(arguments[0], arguments[1][:1024])
    os.kill(os.getpid(), signal.SIGKILL)


def assert_settles_as(world, state):
    assert world.records() == state[0]
    world.write_nothing()
    assert (world.records(), world.instructions()) == state
    assert not Path(world.store.layout.intent).exists()
    assert not [path for path in world.folder.rglob("*.cm-tmp") if path.parent.name != "cache"]


@needs_fork
def test_a_kill_at_each_file_operation(case):
    world, change, before, after = case

    def doomed(number):
        at_operation(number, die).start()
        change(world)

    for number in itertools.count():
        world.restore()
        if (status := in_child(doomed, number)) == 0:
            break
        assert status == -signal.SIGKILL
        for name, text in world.instructions().items():
            assert text in (before[1].get(name), after[1].get(name))
        if world.records() != after[0]:
            assert_settles_as(world, before)
            change(world)
        assert_settles_as(world, after)
    assert number > 3


@needs_fork
def test_a_kill_at_each_step_of_the_recovery(tmp_path, clock):
    world = World(tmp_path / "world", clock)
    before, after = world.rehearse(CHANGES["apply"])

    def die_once_it_counts():
        intent = Path(world.store.layout.intent)
        before_file_operations(lambda *operation: intent.exists() and die(*operation)).start()
        CHANGES["apply"](world)

    def doomed_recovery(number):
        at_operation(number, die).start()
        world.write_nothing()

    for number in itertools.count():
        world.restore()
        assert in_child(die_once_it_counts) == -signal.SIGKILL
        status = in_child(doomed_recovery, number)
        assert_settles_as(world, after)
        undo_last(reviewer_of(world.store))
        assert_settles_as(world, before)
        if status == 0:
            break


def test_a_disk_that_fills_at_each_write(case):
    world, change, before, after = case

    def fill_up(name, arguments):
        needs_space = name in ("write", "fsync") or (name == "open" and arguments[1] & os.O_CREAT)
        if needs_space and next(writes) >= number:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for number in itertools.count():
        world.restore()
        writes = itertools.count()
        try:
            with before_file_operations(fill_up):
                change(world)
        except StoreError as error:
            assert "No space left" in str(error)
            # A purge also fails aloud if it counts, but the words have yet to leave the disk.
            counts = change is CHANGES["purge"] and world.records() == after[0]
            assert counts or world.instructions() == before[1]
            assert_settles_as(world, after if counts else before)
        else:
            assert_settles_as(world, after)
        if next(writes) <= number:
            break
    assert number > 2


@needs_fork
def test_a_real_limit_on_file_size(case):
    resource = pytest.importorskip("resource")
    world, change, before, after = case

    def limited(size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        try:
            change(world)
        except StoreError:
            return 1

    statuses = []
    for size in (0, 100, 300, 500, 700, 900, 1200, 1600, 2400, 4000, 8000, 100_000):
        world.restore()
        statuses.append(in_child(limited, size))
        assert_settles_as(world, {0: after, 1: before}[statuses[-1]])
    assert (statuses[0], statuses[-1]) == (1, 0)


def test_a_parked_capture_keeps_its_id_when_the_clock_goes_back_before_a_repeat(store, clock):
    first = new_record("Use tabs", clock(), status="pending")
    park(store.layout, first)
    park(store.layout, new_record("Use tabs", clock() - 3600, status="pending"))
    assert [(key, record["count"]) for key, record in store.read().records.items()] == [(first["id"], 2)]
