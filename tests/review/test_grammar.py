from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.errors import InvalidInputError
from correction_memory.review.grammar import Vocabulary, parse, parse_keep

WORDS = Vocabulary(
    is_id=lambda word: word == "d308226006",
    is_agent=lambda word: word in ("ada", "@agent-ada", "Explore"),
    is_path=lambda word: word == "docs" or "/" in word or "*" in word,
)


def brief(clause):
    """The verb, then its names, options and text, as far as it has any."""
    prefixes = {"item": "", "rule": "R", "group": "G"}
    names = [
        " ".join(f"{prefixes[name.kind]}{number}" for number in name.numbers) or name.text or "*"
        for name in clause.names
    ]
    return tuple(filter(None, [clause.verb, " ".join(names), clause.options, clause.text]))


def read(sentence):
    return list(map(brief, parse(sentence, WORDS)))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("approve 1-3, reject the rest", [("approve", "1 2 3"), ("reject", "*")]),
        ("Skip the rest and keep #1 and 3.", [("skip", "*"), ("approve", "1 3")]),
        ("approve 1,2 everywhere pinned", [("approve", "1 2", {"everywhere": True, "pinned": True})]),
        ("approve all guarded block", [("approve", "*", {"guarded": True, "level": "block"})]),
        ("approve 1 replacing: Use uv", [("approve", "1", {"replacing": True}, "Use uv")]),
        (
            "reject 2 because we use 3 spaces, apply 1 to deploy",
            [("reject", "2", "we use 3 spaces"), ("apply", "1", {"to": "deploy"})],
        ),
        ("modify 2 Use uv, skip the others", [("modify", "2", "Use uv"), ("skip", "*")]),
        ("modify 2 Use tabs, keep 2 spaces in YAML", [("modify", "2", "Use tabs, keep 2 spaces in YAML")]),
        ("modify 1 Use uv; modify 2 Use ruff", [("modify", "1", "Use uv"), ("modify", "2", "Use ruff")]),
        ("reject 1 because stale and approve 2", [("reject", "1", "stale"), ("approve", "2")]),
        ("reject 1 because a one-off. Approve 2-4", [("reject", "1", "a one-off"), ("approve", "2 3 4")]),
        ("拒绝 1 因为过时了，批准 2", [("reject", "1", "过时了"), ("approve", "2")]),
        ("reject 2 as we wipe it and keep the rest", [("reject", "2", "as we wipe it and keep the rest")]),
        ("reject 2 too narrow", [("reject", "2", "too narrow")]),
        ("modify 2: approve 3 PRs, reject none", [("modify", "2", "approve 3 PRs, reject none")]),
        ("approve all of group 1; let go R1", [("approve", "G1"), ("forget", "R1")]),
        ("approve 1 for src/api", [("approve", "1", {"paths": ["src/api"]})]),
        ("drop the emoji rule, pin r1", [("forget", "the emoji rule"), ("pin", "R1")]),
        ("forget the .env rule", [("forget", "the .env rule")]),
        ("reword the uv rule to Use uv", [("modify", "the uv rule", "Use uv")]),
        ("reword the uv rule: Use uv", [("modify", "the uv rule", "Use uv")]),
        *((f"reword R1 {w}", [("modify", "R1", "use bun")]) for w in ("to use bun", 'as "use bun"')),
        ("reword R1 everywhere: Use uv", [("modify", "R1", {"everywhere": True}, "Use uv")]),
        ("reword R1 Use uv --everywhere", [("modify", "R1", {"everywhere": True}, "Use uv")]),
        ('modify 1 "Use uv" --agent qa, skip 2', [("modify", "1", {"agent": "qa"}, "Use uv"), ("skip", "2")]),
        ("reword R1 Never use npm --global", [("modify", "R1", "Never use npm --global")]),
        ("modify 1 to say use bun", [("modify", "1", "use bun")]),
        ("modify 1 to deploy, run make", [("modify", "1", "to deploy, run make")]),
        ("remove the emoji one", [("forget", "the emoji")]),
        ("批准 1、2，拒绝 3", [("approve", "1 2"), ("reject", "3")]),
        ("approve 1 agent QA target agent", [("approve", "1", {"agent": "QA", "target": "agent"})]),
        ("guard R6-R8 block", [("guard", "R6 R7 R8", {"level": "block"})]),
        ("guard the tests rule block", [("guard", "the tests rule", {"level": "block"})]),
        (
            'guard d308226006 warn {"command": "npm"}',
            [("guard", "d308226006", {"level": "warn"}, '{"command": "npm"}')],
        ),
        ('guard R1 except "npm view"', [("guard", "R1", {"except": ["npm view"]})]),
        ("share all", [("share", "*")]),
        ("trust 1 2", [("trust", "1 2")]),
        ("trust mute use-pnpm", [("trust", {"mute": True}, "use-pnpm")]),
        ("list pinned", [("list", {"pinned": True})]),
        ("list my rules", [("list",)]),
        ("search pinned versions", [("search", "pinned versions")]),
        ("search --force", [("search", "--force")]),
        ("", [("review",)]),
        ("--agent=qa —dedupe --page 2", [("review", {"agent": "qa", "dedupe": True, "page": 2})]),
        ("keep sort imports", [("keep", "sort imports")]),
        ("keep everywhere: Use uv", [("keep", {"everywhere": True}, "Use uv")]),
    ],
)
def test_sentences(sentence, expected):
    assert read(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "approve",
        "approve all except 2",
        "reject all but the first",
        "reject 1 --everywhere",
        "forget R1 because it is old --purge",
        "1",
        "edit 1 everywhere",
        "forget that one",
    ],
)
def test_what_is_unclear_decides_nothing(sentence):
    with pytest.raises(InvalidInputError, match="Nothing was changed"):
        read(sentence)


@given(st.lists(st.sampled_from("keep reject modify guard all 2-3 r1 , . : -- for x {".split())))
def test_any_words_are_read_or_refused(words):
    with suppress(InvalidInputError):
        assert all(clause.verb for clause in parse(" ".join(words), WORDS))
    with suppress(InvalidInputError):
        assert parse_keep(" ".join(words), WORDS)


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
    assert read(f"modify 1 {wording}") == [("modify", "1", wording)]


def test_a_long_chain_is_read_and_a_longer_one_refused():
    assert len(read("modify1 x," * 400)) == 400
    with pytest.raises(InvalidInputError, match="over 4,000"):
        read("modify 1 x, " * 600)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        *(
            (words, ())
            for words in ("", "it", "that one, please", "this rule for good.", "as is", "ok thanks")
        ),
        *(
            (words, ({"everywhere": True},))
            for words in ("everywhere", "--everywhere", "—everywhere", "it globally", "this for all projects")
        ),
        ("it in this project only", ({"here": True},)),
        ("Here, pinned and guarded", ({"here": True, "pinned": True, "guarded": True},)),
        ("just here, with a guard", ({"here": True, "guarded": True},)),
        ("for docs and *.md", ({"paths": ["docs", "*.md"]},)),
        *(
            (words, ({"agent": "ada"},))
            for words in ("ada", "--agent=ada", "@agent-ada", "for the ada agent")
        ),
        ("for all agents", ({"agent": "global"},)),
        *(
            (words, ({"everywhere": True}, "Use uv"))
            for words in (
                "everywhere: Use uv",
                "everywhere Use uv",
                "--everywhere Use uv",
                "Use uv --everywhere",
            )
        ),
        ("for src/api Validate input", ({"paths": ["src/api"]}, "Validate input")),
        ("d308226006 pinned", ("d308226006", {"pinned": True})),
        ('"it simple"', ("it simple",)),
        *(
            (words, (words,))
            for words in (
                "Here we use tabs",
                "pin every version",
                "For tests, use pytest",
                "2 spaces in YAML",
                "用中文",
            )
        ),
    ],
)
def test_what_follows_keep(words, expected):
    assert list(map(brief, parse_keep(words, WORDS))) == [("keep", *expected)]
