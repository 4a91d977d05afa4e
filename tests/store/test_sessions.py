import os
import time

from correction_memory.store.sessions import Session, prune
from correction_memory.text.times import DAY


def test_a_note_that_is_added_to_for_ever_keeps_its_latest_entries(store):
    session = Session(store.layout, "s")
    for number in range(3000):
        session.add("noted", {"number": number, "filler": "x" * 200})
    numbers = [note["number"] for note in session.added("noted")]
    assert 500 < len(numbers) < 1500 and numbers == list(range(numbers[0], 3000))


def test_a_session_that_never_ends_loses_its_oldest_notes_and_a_quiet_one_all(store):
    endless, now = Session(store.layout, "endless"), time.time()
    Session(store.layout, "quiet").set("main", 1)
    os.utime(os.path.join(store.layout.sessions, "quiet"), (now - 15 * DAY,) * 2)
    for number in range(1010):
        endless.set(f"call-{number}", 1)
        os.utime(os.path.join(store.layout.sessions, "endless", f"call-{number}.jsonl"), (number, number))
    prune(store.layout, now)
    assert set(endless.names("call-")) == {f"call-{number}" for number in range(10, 1010)}
    assert not os.path.exists(os.path.join(store.layout.sessions, "quiet"))
