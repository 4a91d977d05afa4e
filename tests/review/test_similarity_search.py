import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.match.similarity import cluster, related, relation

FILLER = [f"Always use helper_{n} in the billing module" for n in range(300)]
PHRASES = [
    "use",
    "not",
    "never",
    "npm",
    "pnpm",
    "yarn",
    ",",
    "in CI",
    "tests",
    "before",
    "3",
    "4",
    "不要",
    "提交",
]
TEXTS = st.lists(st.lists(st.sampled_from(PHRASES), max_size=5).map(" ".join), max_size=25)


def test_related_finds_repeats_and_reversals_closest_first():
    others = [*FILLER, "we moved from npm to pnpm, so run that", "use npm, not pnpm", "never commit .env"]
    assert related("use pnpm, not npm", others) == [(301, "opposite"), (300, "same")]


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("use npm", "Use yarn.", "opposite"),
        ("keep PRs small", "Keep pull requests small", "same"),
        ("提交前先跑测试", "每次提交之前都要先运行测试", "same"),
    ],
)
def test_related_needs_no_shared_spelling(text, other, expected):
    assert related(text, [*FILLER, other]) == [(300, expected)]


def test_related_with_nothing_to_compare():
    assert related("use pnpm", []) == related("", FILLER) == []


def test_groups_stay_within_a_kind_and_conflicts_cross_them():
    texts = ["use uv not pip", "Use uv, not pip.", "use uv not pip", "use pip not uv"]
    found = cluster(texts, ["stop using uv, we're on pip"], kinds=["a", "a", "b", "c"])
    assert found.groups == [[0, 1]]
    assert found.conflicts == [(0, 3), (1, 3), (2, 3)]
    assert found.rule_conflicts == [(0, 0), (1, 0), (2, 0)]


def test_a_vague_rule_does_not_chain_two_that_differ():
    texts = ["use pnpm, not npm", "use pnpm", "use pnpm, not yarn"]
    assert relation(texts[0], texts[1]) == relation(texts[1], texts[2]) == "same"
    assert [len(group) for group in cluster(texts).groups] == [2]


@given(TEXTS)
def test_no_group_holds_opposites_and_every_conflict_is_real(texts):
    found = cluster(texts)
    for group in found.groups:
        assert all(relation(texts[a], texts[b]) != "opposite" for a, b in itertools.combinations(group, 2))
    assert all(relation(texts[a], texts[b]) == "opposite" for a, b in found.conflicts)


def test_templated_texts_stay_apart_but_their_copies_are_found():
    found = cluster([*FILLER, "always use helper_7 in the billing module!"])
    assert (found.groups, found.conflicts) == ([[7, 300]], [])


@pytest.mark.parametrize(
    "texts", [["use uv not pip", "use pip not uv"] * 200, [f"serve on port {n}" for n in range(400)]]
)
def test_conflicts_are_bounded_and_leave_no_text_out(texts):
    conflicts = cluster(texts).conflicts
    assert len(conflicts) <= 10 * len(texts)
    assert {at for pair in conflicts for at in pair} == set(range(len(texts)))


def test_kinds_must_match_the_texts():
    with pytest.raises(ValueError, match="1 kinds for 2 texts"):
        cluster(["a", "b"], kinds=["x"])
