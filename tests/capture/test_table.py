import pytest

from correction_memory.text.terms import Table, pack

ENTRIES = {"a": "1", "=a": "2", "a=b": "3", "ab": "4", "ba": "-5", "不 要": "dont+"}


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_table_gives_back_what_was_packed_with_either_line_ending(ending):
    table = Table(pack(ENTRIES).replace(b"\n", ending))

    assert {key: table[key] for key in ENTRIES} == ENTRIES


@pytest.mark.parametrize("key", ["", "b", "a =", "不", "\ud800", "a" * 10_000], ids=range(6))
def test_any_other_key_gives_nothing(key):
    assert Table(pack(ENTRIES))[key] == ""


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_the_answers_kept_are_bounded(ending):
    table = Table(pack(ENTRIES).replace(b"\n", ending))

    assert not any(table[str(number)] for number in range(100_000))
    assert len(table) < 50_000
    assert {key: table[key] for key in ENTRIES} == ENTRIES
