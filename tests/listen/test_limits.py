"""What a limit or a setting leaves out of a prompt is said, or stays out."""

from tests.support.seeding import everything_under, write_settings

BANNED = "npm yarn lodash moment jquery axios gulp grunt bower mocha karma chai".split()
FILLER = "The importer reads one row at a time from the upload.\n" * 85


def test_five_rules_in_one_prompt_are_all_noted(hooks, cli):
    rules = [
        "Never commit to main.",
        "Always use pnpm, not npm.",
        "Don't add comments to the code.",
        "Always run the tests before you commit.",
        "Never use emojis in commit messages.",
    ]
    hooks.type(" ".join(rules))
    assert sorted(f"{record['correction']}." for record in cli.records()) == sorted(rules)


def test_rules_past_the_limit_are_owned_up_to(hooks, cli):
    message = hooks.type(" ".join(f"Never use {name}." for name in BANNED)).message
    assert len(cli.records()) == 10 and "Only 10 rules" in message


def test_a_prompt_too_long_to_read_whole_is_owned_up_to(hooks):
    assert "/keep TEXT" in hooks.type(f"{FILLER}From now on, never commit to main.\n{FILLER}").message


def test_a_long_paste_is_passed_over_in_silence(hooks):
    assert hooks.type(f"What does this say?\n```\n{FILLER * 2}```").message == ""


def test_an_ignored_sentence_is_not_kept_beside_a_capture(hooks, cli, workspace):
    write_settings(workspace, 'ignore_patterns = ["zebra"]')
    hooks.type("You leaked the zebra merger. Never force-push to main.")
    assert [record["context"] for record in cli.records()] == ["Never force-push to main."]
    assert b"merger" not in everything_under(workspace)
