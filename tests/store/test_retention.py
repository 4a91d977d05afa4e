import time

from correction_memory.store.store import Store
from tests.support.seeding import add, everything_under


def test_old_words_go_at_a_sessions_start_and_records_stay(cli, hooks, workspace):
    store = Store(str(workspace), time.time)
    add(store, "One", 800, status="rejected", context="old rejected words")
    add(store, "Two", 800, status="pending", context="old expired words")
    add(store, "Three", 80, status="rejected", context="recent words")
    add(store, "Four", 800, kept=True, context="words of a rule")
    counts = cli.json("stats")
    hooks.start()
    assert b"old " not in everything_under(workspace) and cli.json("stats") == counts
    assert {record["context"] for record in cli.records()} == {"", "recent words", "words of a rule"}


def test_the_words_of_a_rule_deleted_by_hand_go_too(store, workspace, clock):
    add(store, "One", context="orphaned words")
    (workspace / "memory/corrections/global.jsonl").unlink()
    for days, is_there in ((0, True), (89, True), (2, False)):
        clock.advance(days)
        with store.transaction() as transaction:
            transaction.all()
        assert (b"orphaned words" in everything_under(workspace)) == is_there
