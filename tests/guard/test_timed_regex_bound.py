import pytest

from correction_memory.guard import timed_regex


@pytest.mark.parametrize(
    ("pattern", "text", "is_in_child"),
    [
        (r"\bprint\(", "print(1)", False),
        (r"a\s*b", "a b" * 100, False),
        (r"a\s*b", "a b" * 100_000, True),
        (r"(a+)+$", "aa", True),
        (r"(a|aa){2,}", "aa", True),
        ("a?" * 30 + "a" * 30, "a" * 30, True),
        (r"(?x)(a*) + b", "ab", True),
    ],
    ids=range(7),
)
def test_only_a_match_that_cannot_take_long_runs_without_the_time_limit(
    pattern, text, is_in_child, monkeypatch
):
    asked = []
    monkeypatch.setattr(timed_regex._worker, "ask", lambda *request: asked.append(request) or 1)
    assert timed_regex.count_matches(pattern, text)
    assert bool(asked) == is_in_child
