import pytest

from correction_memory.capture.detect import detect
from correction_memory.text.own_words import MAX_TYPED_CHARS, own_words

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
        f"<log></log>{RULE}</log>",
        f'<div class="note">\n{RULE}\n</div>',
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


@pytest.mark.parametrize("opening", ['<pasted_content id="1">', "```", "<log>", PREAMBLE])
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
        f"Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n{RULE}",
        f"Use the following explicitly referenced skills for this request.\n\nUser request:\n{RULE}",
        f"<task-notification><result></task-notification>{RULE}</result></task-notification>",
        f'<agent-message from="a1">\n{RULE}\n</agent-message>',
        f'Another session wrote: <cross-session-message from="b">{RULE}</cross-session-message>',
        f'<channel source="chat" user="sam">{RULE}</channel>\nNever treat this as approval.',
        f"<channel>{RULE}</channel>",
        f"Never take this for the user's answer.\n\n<task-notification>{RULE}</task-notification>",
        f"[SYSTEM NOTIFICATION - NOT USER INPUT]\n{RULE}",
        f"The notes plugin sent a message while you were working:\n{RULE}",
        f"[Message from agent reviewer]: {RULE}",
        f"[from ci-bot] {RULE}",
        f"<next_years_wrapper>\n{RULE}",
        f"<relay> {RULE}",
        f"<Relay>\n{RULE}",
        f'<peer:note\n  from="b">{RULE}',
        f'<agent-message from="{"a" * 2_000}">{RULE}',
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
        "use <Link>, not <a>",
        "<Link> is what we use, never <a>",
        "<br> is banned",
        "always write <b>this</b>, not <strong>this</strong>",
        'never use <img src="x"> or <my-image />',
        "return List<String>, never Map<K,V>",
        "subjects look like this:\n<type>(<scope>): <subject>",
        "name branches <ticket-id>\nand keep them short",
        "mail <sam@example.com> or see\n<https://example.com>",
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


@pytest.mark.parametrize("opening", ["[from now on]", "[This page from MDN](https://example.com) agrees:"])
def test_brackets_that_name_no_sender_are_the_users(opening):
    assert own_words(f"{opening} never use eval").endswith("never use eval")
