import os
import shutil
from pathlib import Path

import pytest
import tomli

from correction_memory.store import cache
from correction_memory.store.index import Index
from correction_memory.store.records import new_record
from correction_memory.store.snapshot import park
from tests.support.claude_hooks import REPOSITORY
from tests.support.seeding import add


def live(store):
    return sorted(rule["correction"] for rule in store.index().rules() if rule["until"] > store.now())


def test_a_hand_edit_shows_at_once_even_with_the_same_size_and_time(store, workspace):
    add(store, "Use npm")
    assert live(store) == ["Use npm"]
    path = workspace / "memory/corrections/global.jsonl"
    before = path.stat()
    path.write_text(path.read_text().replace("npm", "bun"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert live(store) == ["Use bun"]
    path.unlink()
    assert live(store) == []


def test_our_own_writes_need_no_rebuild(store, monkeypatch):
    add(store, "First")
    store.index()
    monkeypatch.setattr(Index, "_rebuild", lambda self: pytest.fail("read the whole store"))
    add(store, "Second")
    add(store, "Waiting", status="pending")
    assert (live(store), store.index().waiting(store.now())) == (["First", "Second"], 1)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"uv", b"xx")]
)
def test_a_damaged_cache_is_rebuilt(store, damage):
    add(store, "Use uv")
    store.index()
    for path in Path(store.layout.cache).iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert live(store) == ["Use uv"]
    shutil.rmtree(store.layout.cache)
    assert live(store) == ["Use uv"]


def test_each_release_builds_caches_of_its_own():
    assert cache.RELEASE == tomli.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]


def test_a_clock_that_jumps_ahead_and_back_loses_nothing(store, clock):
    add(store, "Use uv")
    clock.advance(days=400)
    shutil.rmtree(store.layout.cache)
    assert live(store) == []
    clock.advance(days=-400)
    assert live(store) == ["Use uv"]


def test_a_parked_capture_is_seen_and_folded_in_once(store):
    record = new_record("Use uv", store.now(), status="pending", context="no, use uv")
    for _ in range(2):  # As if the writer had died before it could remove the file.
        park(store.layout, record)
        assert record["id"] in store.read().records
        with store.transaction():
            pass
    assert os.listdir(store.layout.parked) == []
    assert [(r["id"], r["count"]) for r in store.read().records.values()] == [(record["id"], 1)]


def test_a_parked_repeat_counts_towards_its_rule(store, clock):
    rule = add(store, "Use uv", days_ago=20)
    park(store.layout, new_record("use uv.", store.now(), status="pending", source="typed"))
    seen = store.read().records
    with store.transaction():
        pass
    assert store.read().records == seen
    assert [(r["id"], r["count"]) for r in seen.values()] == [(rule["id"], 2)]
