import pytest

from correction_memory.capture.detect import detect
from correction_memory.capture.own_words import MAX_TYPED_CHARS, own_words

RULE = "never use eval"
PREAMBLE = f"## Corrections from Previous Sessions\n\n1. **Issue:** x\n   **Correction:** {RULE}\n"


@pytest.mark.parametrize(
    "foreign",
    [
        f'<pasted_content id="1">\n{RULE}\n</pasted_content id="1">',
        f'<pasted_content id="1"></pasted_content id="2"></pasted_content>{RULE}\n</pasted_content id="1">',
        f'<pasted_content id="1">\n```\n{RULE}\n</pasted_content id="1">',
        f"<system-reminder>{RULE}</system-reminder>",
        f"<ide_selection>{RULE}</ide_selection>",
        f"<bash-stdout>{RULE}</bash-stdout>",
        f"<task-notification><result></task-notification>{RULE}</result></task-notification>",
        f"```text\n{RULE}\n```",
        f"````\n```\n{RULE}\n```\n````",
        f'```\nprint("```")\n{RULE}\n```',
        f"~~~\n{RULE}\n~~~",
        f"> {RULE}\n  > {RULE}",
        f"{PREAMBLE}\n\n---",
        "[Request interrupted by user]",
    ],
)
def test_a_foreign_block_is_removed_and_the_words_around_it_stay(foreign):
    assert own_words(f"before\n{foreign}\nafter").split() == ["before", "after"]


@pytest.mark.parametrize("opening", ['<pasted_content id="1">', "```", "<task-notification>", PREAMBLE])
def test_an_unclosed_block_runs_to_the_end(opening):
    assert own_words(f"see this\n{opening}\n{RULE}") == "see this"


@pytest.mark.parametrize(
    "text",
    [
        "/reflect",
        f"  /plugin:keep {RULE}",
        f"<system-reminder>hello</system-reminder>\n/keep {RULE}",
        f"<command-message>keep</command-message>\n<command-args>{RULE}</command-args>",
        f"This session is being continued from a previous conversation. Summary: {RULE}",
        f"Use the following explicitly referenced skills for this request.\n\nUser request:\n{RULE}",
        "",
    ],
)
def test_commands_and_generated_messages_hold_none_of_the_users_words(text):
    assert own_words(text) == ""
    assert detect(text, threshold=0).confidence == 0
    assert detect(text, threshold=0).candidates == []


@pytest.mark.parametrize(
    "text",
    [
        "/usr/bin/python is too old",
        "/tmp is wiped nightly",
        "/setup.py is generated",
        "use Vec<String> when a < b",
        "never use <br> in the docs",
        "use <system-ui> as the font",
        "roughly ~~~ three",
    ],
)
def test_paths_and_brackets_are_the_users_words(text):
    assert own_words(text) == text


@pytest.mark.parametrize("quoted", ['"{}"', "'{}'", "“{}”", "`{}`", "「{}」", "«{}»", '"""\n{}\n"""'])
def test_a_quoted_rule_is_not_the_users(quoted):
    assert (
        detect("the guide has " + quoted.format("Be safe. Never use eval. Always run tests")).candidates == []
    )


def test_a_stray_quote_does_not_hide_the_lines_after_it():
    assert detect(f"it looks like the '90s\n{RULE}\nthose are the users' files").candidates


@pytest.mark.parametrize(
    "wrapping", ['<pasted_content id="1">\n{}\n</pasted_content id="1">', "```\n{}\n```", "{}"]
)
@pytest.mark.parametrize("layout", ["{rule}\n{paste}", "{paste}\n{rule}"])
def test_a_correction_beside_a_huge_paste_is_heard(wrapping, layout):
    paste = wrapping.format("a <b>line</b> of log\n" + "always use yarn, not npm\n" * 100_000 + "exit 1")

    found = detect(layout.format(rule=RULE, paste=paste)).candidates

    assert [candidate.correction for candidate in found] == [RULE]


@pytest.mark.parametrize("unit", ["<", "```\n", "never use eval ", "a\n", '<pasted_content id="1">'])
def test_no_more_than_the_limit_is_read(unit):
    assert len(own_words(unit * 200_000)) <= MAX_TYPED_CHARS
