import marshal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.match.relevance import BEARS_ON, build_index, rule_terms, scores
from correction_memory.text import terms
from correction_memory.text.terms import stem, terms_of
from training import compile_topics

RULES = [
    "Every migration needs a down step",
    "Store money as integer cents, never floats",
    "Colours come from design tokens, no hex values",
    "Never force-push a shared branch",
    "手机号和身份证号展示时要脱敏",
    "上线先灰度百分之五的流量",
    "Quibblers must be frobnicated",
]


def index_of(rules):
    return marshal.loads(marshal.dumps(build_index([rule_terms(rule) for rule in rules])))


@pytest.mark.parametrize(
    ("task", "position"),
    [
        ("add a column for the nickname", 0),
        ("给订单表加一个字段", 0),
        ("apply the discount to the total", 1),
        ("make the banner blue", 2),
        ("rebase this on main", 3),
        ("客户详情页加上联系方式", 4),
        ("deploy it to production", 5),
        ("write a new quibbler", 6),
    ],
)
def test_the_rule_that_bears_on_a_task_comes_first(task, position):
    found = scores(index_of(RULES), task)
    assert max(found, key=found.get) == position


@pytest.mark.parametrize("prompt", ["", "ok go ahead", "thanks, that looks good", "继续", "fix the typo"])
def test_an_unrelated_prompt_sends_nothing(prompt):
    assert max(scores(index_of(RULES), prompt).values(), default=0) < BEARS_ON


@pytest.mark.parametrize("others", [0, 2000])
def test_a_plain_match_clears_the_bar_whatever_the_number_of_rules(others):
    rules = [RULES[0], *(f"Prefer gizmo{n}" for n in range(others))]
    assert BEARS_ON <= scores(index_of(rules), "write the migration")[0] < 3


def test_the_request_is_found_after_a_long_paste():
    found = scores(index_of(RULES), "lorem ipsum " * 50_000 + "now write the migration")
    assert max(found, key=found.get) == 0


def test_positions_hold_in_a_very_large_store():
    filler, wanted = rule_terms("gizmo"), rule_terms(RULES[0])
    positions = {0, 55_300, 59_999}
    index = build_index([wanted if at in positions else filler for at in range(60_000)])
    assert set(scores(index, "migration")) == positions


@given(st.lists(st.text(st.characters()), max_size=5), st.text(st.characters()))
def test_any_text_gives_positive_scores_for_real_positions(rules, task):
    found = scores(index_of(rules), " ".join([task, *rules]))
    assert all(0 <= position < len(rules) and score > 0 for position, score in found.items())


def test_the_shipped_table_is_compiled_from_the_lexicon():
    assert compile_topics.TABLE.read_bytes().splitlines() == compile_topics.compile_table().splitlines()


@pytest.mark.parametrize(
    "words",
    ["migrate migrating migrations", "query queries queried", "commit commits committed", "log logging"],
)
def test_inflections_share_a_stem(words):
    assert len(set(map(stem, words.split()))) == 1


def test_identifiers_and_mixed_scripts_are_split():
    assert {"keyerror", "error", "gb", stem("redis"), "缓存"} <= set(
        terms_of("KeyError at 12GB，用Redis缓存")[0]
    )


@given(st.dictionaries(st.text("abc缓", min_size=1, max_size=4), st.integers(1, 3000), max_size=40))
def test_a_packed_table_finds_every_key_and_no_other(sizes):
    packed = terms.pack({key: "x" * size for key, size in sizes.items()})
    assert {key: len(terms.look_up(packed, key)) for key in sizes} == sizes
    assert terms.look_up(packed, "abcab") == ""
