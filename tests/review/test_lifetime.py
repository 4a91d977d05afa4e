"""What the user keeps stays; what is logged keeps the specification's 30 days."""

import pytest

from tests.support.seeding import tracker_line, write_rules, write_settings


def lasts(cli):
    [record] = cli.records("--status", "approved")
    return record["expires_at"] is None


@pytest.mark.parametrize(
    ("prompts", "for_good"),
    [
        (["No, use uv instead of pip.", "/keep"], True),
        (["/keep Use uv, never pip"], True),
        (["remember: run the linter first"], True),
        (["Note that CoderAgent: used ESM — use require()"], False),
    ],
)
def test_in_a_chat(hooks, cli, prompts, for_good):
    for prompt in prompts:
        hooks.type(prompt)
    assert lasts(cli) == for_good


def test_a_logged_rule_lapses_until_it_is_approved(cli):
    rule = cli.log("Use uv")
    cli("pin", rule)
    cli("pin", rule, "--off")
    assert not lasts(cli)
    cli("approve", rule)
    assert lasts(cli)
    cli("undo")
    assert not lasts(cli)


def test_a_five_key_line_lapses(cli, workspace):
    write_rules(workspace, "global", tracker_line("Use uv"))
    assert not lasts(cli)


def test_a_period_that_the_user_set_holds_for_every_rule(cli, workspace):
    cli("approve", cli.propose("Use uv"))
    assert lasts(cli)
    write_settings(workspace, "rule_days = 30")
    assert not lasts(cli)
