"""Seeded searches for a file, or a history of files, that breaks a promise."""

import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from correction_memory.project import Project
from correction_memory.share.team_file import TeamFileError, TeamRule, parse, with_rule
from correction_memory.share.trust import Trust
from correction_memory.store.store import Store
from tests.support.clock import Clock

PIECES = [
    "\n",
    "\n\n",
    "# ---",
    "[rules.",
    "[rules.a]",
    "]",
    '"""',
    "'",
    '"',
    "\\",
    "rule",
    " = ",
    "PLANTED",
    "é",
    "\x1b",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
RULES = st.builds(
    lambda text, guards: TeamRule(rule=f"Do {text}", guards=guards),
    TEXT,
    st.lists(st.fixed_dictionaries({"text": TEXT, "except": st.lists(TEXT, max_size=2)}), max_size=2),
)


@given(st.lists(st.tuples(st.sampled_from("abcdef"), RULES), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_what_is_written_is_read_back_and_comments_keep_their_rule(steps, newline):
    opening = '# Ours\n\n# Why z\n[rules.z]\nrule = """a\n\n[rules.y]\n"""  # Ann\n'.replace("\n", newline)
    text, expected = opening, parse(opening)
    for name, rule in steps:
        text, expected = with_rule(text, name, rule), {**expected, name: rule}
    assert parse(text) == expected
    assert text.startswith("# Ours") and opening.partition(newline * 2)[2] in text


@given(TEXT, TEXT)
def test_any_text_is_read_or_refused_without_a_quotation(first, second):
    try:
        outcome = type(parse(f'{first}\n[rules.b]\nrule = "x"\n{second}'))
    except TeamFileError as error:
        outcome = error
    assert "PLANTED" not in str(outcome)


FILES = st.dictionaries(st.sampled_from("abc"), st.integers(1, 3))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 1), FILES, st.booleans()), max_size=8))
def test_only_trusted_versions_hold_and_none_is_asked_about_twice(steps):
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        clock, trusted, expected = Clock(), set(), {}
        store = Store(first, clock)
        for checkout, versions, says_yes in steps:
            clock.advance(seconds=1)
            folder = (first, second)[checkout]
            rules = {name: TeamRule(rule=f"{name}{version}") for name, version in versions.items()}
            with store.transaction() as transaction:
                trust = Trust(transaction, Project(first, folder))
                asked = {rule.rule for name, rule in rules.items() if trust.state(name, rule) != "trusted"}
                trust.decide(rules if says_yes else {})
                trust.follow(rules)
            texts = {rule.rule for rule in rules.values()}
            assert asked == texts - trusted
            trusted |= texts if says_yes else set()
            expected[folder] = texts & trusted, set(rules) & {text[0] for text in trusted}
            for place, (exactly, names) in expected.items():
                held = [rule["correction"] for rule in store.index().rules() if place in rule["checkouts"]]
                assert exactly <= set(held) <= trusted and sorted(text[0] for text in held) == sorted(names)
