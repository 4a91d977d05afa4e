from concurrent.futures import ThreadPoolExecutor

import pytest

from correction_memory.guard import check
from correction_memory.guard.call import Edit, GuardError, ToolCall
from correction_memory.guard.check import violates

TEXT = {"level": "warn", "text": "console.log"}
REGEX = {"level": "warn", "regex": r"^\s*console\.(log|debug)"}


@pytest.fixture
def adds(tmp_path):
    return lambda guard, *changes: violates(guard, ToolCall(edits=changes, cwd=str(tmp_path)))


@pytest.mark.parametrize("guard", [TEXT, REGEX], ids=["text", "regex"])
class TestAddedText:
    @pytest.mark.parametrize(
        ("old", "new", "expected"),
        [
            ("", "f()\nconsole.log(1)", True),
            ("console.log(1)", "console.log(2)", False),
            ("console.log(1)", "console.log(1)\nconsole.log(2)", True),
            ("console.log(1)", "", False),
            ("", "consoleXlog(1)", False),
        ],
    )
    def test_counts_only_if_there_is_more_of_it(self, adds, guard, old, new, expected):
        assert adds(guard, Edit("a.ts", new, old)) is expected

    def test_a_whole_file_is_compared_with_the_disk(self, adds, guard, tmp_path):
        (tmp_path / "a.ts").write_bytes(b"console.log('\xff')\n")
        assert not adds(guard, Edit("a.ts", "console.log(2)", None))
        assert adds(guard, Edit("a.ts", "console.log(2)\n" * 2, None))
        assert adds(guard, Edit("new.ts", "console.log(2)", None))

    def test_a_path_narrows_it(self, adds, guard):
        narrowed = {**guard, "path": "src/**/*.ts"}
        assert adds(narrowed, Edit("src/a/b.ts", "console.log(1)"))
        assert not adds(narrowed, Edit("tools/b.ts", "console.log(1)"), Edit("src/b.ts", "f()"))

    def test_a_command_is_not_an_edit(self, guard):
        assert not violates(guard, ToolCall("console.log"))


def test_a_file_too_large_to_compare_is_reported(adds, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "MAX_FILE_BYTES", 4)
    (tmp_path / "a.ts").write_text("12345")
    with pytest.raises(GuardError, match="too large"):
        adds(TEXT, Edit("a.ts", "console.log", None))


def test_a_runaway_regex_is_stopped_off_the_main_thread_and_the_next_one_works(adds):
    runaway = {"level": "block", "regex": "(a|aa)+$"}
    with ThreadPoolExecutor() as pool, pytest.raises(GuardError, match="ran for more than"):
        pool.submit(adds, runaway, Edit("a.ts", "a" * 60 + "!")).result()
    assert adds(REGEX, Edit("a.ts", "console.debug('\ud800')"))
