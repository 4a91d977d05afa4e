from pathlib import Path

from correction_memory.store import evidence


def test_counts_stay_exact_while_the_files_stay_small(store, monkeypatch):
    monkeypatch.setattr(evidence, "_STOPS_KEPT", 50)
    ids = [f"rule{number:06}" for number in range(30)]
    for _ in range(2000):
        evidence.note_delivery(store.layout, store.now(), ids, 100)
        evidence.note_guard_hit(store.layout, store.now(), ids[0], "block", "Explore")
    totals = evidence.read_evidence(store.layout)
    assert (set(totals.deliveries.values()), totals.guard_hits) == ({2000}, {ids[0]: 2000})
    assert (*totals.delivered(0), len(totals.recent_hits[ids[0]])) == (2000, 200_000, 5)
    assert sum(path.stat().st_size for path in Path(store.layout.evidence).iterdir()) < 140_000
