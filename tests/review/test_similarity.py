import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.match import vocabulary
from correction_memory.match.similarity import relation

CASES = Path(__file__).parent.parent / "cases"
SYNONYMS = Path(vocabulary.__file__).with_name("synonyms.txt").read_text(encoding="utf-8")
WORDS = sorted(
    word
    for word in [*SYNONYMS.split(), *vocabulary.WEAK, "let", "any", "go"]
    if word.isascii() and word.isalpha()
)


@pytest.mark.parametrize("name", ["pairs.jsonl", "more-pairs.jsonl"])
def test_sample_pairs_meet_the_targets(name):
    verdicts = {"same": [], "opposite": [], "different": []}
    for pair in map(json.loads, (CASES / name).read_text(encoding="utf-8").splitlines()):
        verdict = relation(pair["a"], pair["b"])
        assert verdict == relation(pair["b"], pair["a"]), pair
        verdicts[pair["relation"]].append(verdict)

    def share(label, verdict):
        return verdicts[label].count(verdict) / len(verdicts[label])

    assert share("opposite", "same") == share("same", "opposite") == 0
    assert share("opposite", "opposite") >= 0.9
    assert share("same", "same") >= 0.75
    assert share("different", "different") >= 0.96


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("use const instead of var", "prefer const over var", "same"),
        ("use const instead of var", "use var instead of const", "opposite"),
        ("用 pnpm，不要用 npm", "use pnpm, not npm", "same"),
        ("don't forget to update the docs", "update the docs", "same"),
        ("never put secrets in logs", "keep secrets out of the logs", "same"),
        ("no functions over 50 lines", "keep functions under 50 lines", "same"),
        (
            "prefer named exports over default exports",
            "prefer default exports over named exports",
            "opposite",
        ),
        ("use for loops, not while loops", "use while loops, not for loops", "opposite"),
        ("turn strict null checks on", "turn strict null checks off", "opposite"),
        ("copy the data to staging", "copy the data from staging", "opposite"),
        ("use tabs, not spaces, in Makefiles", "use spaces, not tabs, in YAML", "different"),
        ("use semicolons in JavaScript", "use semicolons in TypeScript", "different"),
    ],
)
def test_relation(a, b, expected):
    assert relation(a, b) == relation(b, a) == expected


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("retry the upload 3 times", "retry the upload 4 times"),
        ("never edit src/a.py by hand", "never edit src/b.py by hand"),
        ("call load_user before rendering", "call load_users before rendering"),
        ("call getUser before rendering", "call getUsers before rendering"),
        ("serve the docs site on http", "serve the docs site on https"),
        ("never run git push", "never run git push --force"),
        ("commit the changes yourself", "let me commit the changes"),
        ("ask before installing python dev packages", "install python dev packages"),
        ("add tests to a new file", "add tests to an existing file"),
        ("run all the tests", "run only some of the tests"),
        ("you run the migrations", "I run the migrations"),
        ("use - for bullets", "use * for bullets"),
        ("tests are not optional", "tests are optional"),
        ("注释写在上面", "注释写在下面"),
        ("", "..."),
    ],
)
def test_a_small_difference_that_matters_is_not_a_repeat(a, b):
    assert relation(a, b) != "same"


@given(st.lists(st.sampled_from(WORDS), min_size=2, max_size=2, unique=True))
def test_a_reversal_is_never_a_repeat(words):
    for template in ("use {}, not {}", "prefer {} over {} in handlers", "用 {}，不要用 {}"):
        assert relation(template.format(*words), template.format(*reversed(words))) != "same"


@given(st.text(), st.text())
def test_any_text_compares_the_same_both_ways(a, b):
    assert relation(a, b) == relation(b, a)


def test_a_ban_on_one_choice_agrees_with_its_rival_and_a_number_hides_no_conflict():
    assert relation("Never use default exports", "Use named exports") != "opposite"
    assert relation("Use tabs for indentation", "Use 4 spaces for indentation") == "opposite"
