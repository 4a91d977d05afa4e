import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.errors import InvalidInputError
from correction_memory.review.sentence import Shown, parse_sentence

SHOWN = Shown({"1": "a", "2": "b", "3": "c", "4": "d", "r1": "rule"}, {"1": ["x", "y"]})


def parse(sentence):
    decisions = parse_sentence(sentence, SHOWN, lambda verb: list("abcdxy"), lambda words: f"<{words}>")
    return [
        (d.action, "".join(d.ids), *d.model_dump(exclude_defaults=True, exclude={"action", "ids"}).values())
        for d in decisions
    ]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("approve 1-3, reject the rest", [("approve", "abc"), ("reject", "d"), ("reject", "xy", True)]),
        ("Skip the rest and keep #1 and 3.", [("skip", "bd"), ("skip", "xy", True), ("approve", "ac")]),
        ("approve 1,2 everywhere pinned", [("approve", "ab", "everywhere", True)]),
        (
            "reject 2 because we use 3 spaces, apply 1 to deploy",
            [("reject", "b", "we use 3 spaces"), ("apply", "a", "deploy")],
        ),
        (
            "modify 2 Use uv, skip the others",
            [("modify", "b", "Use uv"), ("skip", "acd"), ("skip", "xy", True)],
        ),
        ("modify 2 Use tabs, keep 2 spaces in YAML", [("modify", "b", "Use tabs, keep 2 spaces in YAML")]),
        ("modify 1 Use uv; modify 2 Use ruff", [("modify", "a", "Use uv"), ("modify", "b", "Use ruff")]),
        ("reject 1 because stale and approve 2", [("reject", "a", "stale"), ("approve", "b")]),
        (
            "reject 1 because it's a one-off. Approve 2-4",
            [("reject", "a", "it's a one-off"), ("approve", "bcd")],
        ),
        ("拒绝 1 因为过时了，批准 2", [("reject", "a", "过时了"), ("approve", "b")]),
        ("reject 2 as we wipe it and keep the rest", [("reject", "b", "as we wipe it and keep the rest")]),
        ("reject 2 too narrow", [("reject", "b", "too narrow")]),
        ("modify 2: approve 3 PRs, reject none", [("modify", "b", "approve 3 PRs, reject none")]),
        ("approve all of group 1; let go R1", [("approve", "xy", True), ("forget", "rule")]),
        ("approve 1 for src/api", [("approve", "a", ["src/api"])]),
        ("drop the emoji rule, pin r1", [("forget", "<the emoji rule>"), ("pin", "rule")]),
        ("reword the uv rule to Use uv", [("modify", "<the uv rule>", "Use uv")]),
        *((f"reword R1 {w}", [("modify", "rule", "use bun")]) for w in ("to use bun", 'as "use bun"')),
        ("modify 1 to say use bun", [("modify", "a", "use bun")]),
        ("modify 1 to deploy, run make", [("modify", "a", "to deploy, run make")]),
        ("remove the emoji one", [("forget", "<the emoji>")]),
        ("批准 1、2，拒绝 3", [("approve", "ab"), ("reject", "c")]),
        ("approve 1 agent QA target agent replacing", [("approve", "a", "QA", "agent", True)]),
    ],
)
def test_sentences(sentence, expected):
    assert parse(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "approve",
        "approve 9",
        "approve 1-999999",
        "approve all except 2",
        "reject all but the first",
        "1",
        "approve g2",
        "edit 1 everywhere",
        "forget that one",
    ],
)
def test_what_is_unclear_decides_nothing(sentence):
    with pytest.raises(InvalidInputError, match="Nothing was changed"):
        parse(sentence)


@given(st.lists(st.sampled_from("approve reject modify all rest 1 2-3 g1 r1 , : because to agent x".split())))
def test_no_sentence_reaches_an_item_that_was_not_shown(words):
    try:
        decisions = parse(" ".join(words))
    except InvalidInputError:
        return
    assert not any("z" in decision[1] for decision in decisions)


@pytest.mark.parametrize(
    "wording",
    [
        "Format only the changed lines and keep the rest",
        "Use Python 3.12, drop 3.4",
        "Write migrations, then apply all",
        "Lint the PRs and reject the rest",
        "只改相关代码，保留其他",
    ],
)
def test_a_wording_that_sounds_like_decisions_decides_nothing_else(wording):
    assert parse(f"modify 1 {wording}") == [("modify", "a", wording)]


def test_a_long_chain_is_read_and_a_longer_one_refused():
    assert len(parse("modify1 x," * 400)) == 400
    with pytest.raises(InvalidInputError, match="over 4,000"):
        parse("modify 1 x, " * 600)


def test_a_bare_number_rejects_no_live_rule():
    with pytest.raises(InvalidInputError, match="forget R1"):
        parse_sentence("reject 1", Shown({"r1": "rule"}), list, str)
