"""A text is a rule whole, or not at all."""

import json

import pytest

EXCEPTION = "except on release branches"


def rule_of(length, opening="always run the linter"):
    filler = " and the slow checks" * length
    return f"{opening}{filler[: length - len(opening) - len(EXCEPTION) - 1]} {EXCEPTION}"


def cut_rules(cli):
    return [record["id"] for record in cli.records() if EXCEPTION not in record["correction"]]


@pytest.mark.parametrize("opening", ["remember: ", "", "Note that qa: wrong — ", "/keep "])
@pytest.mark.parametrize("length", [3000, 9000])
def test_typed_and_kept(cli, hooks, opening, length):
    hooks.type(opening + rule_of(length))
    hooks.type("/keep")
    assert cut_rules(cli) == []


def test_one_that_redaction_makes_longer(cli, hooks):
    hooks.type("remember: " + rule_of(1985, "always run with" + " secret=a1b" * 5))
    assert len(cli.records()) == 1 and cut_rules(cli) == []


def test_commands_and_imports(cli, home):
    text = rule_of(3000)
    (home / "queue.json").write_text(json.dumps([{"message": text}, {"message": f"remember: {text}"}]))
    for command in (["log", "qa", "", text], ["propose", text], ["import", home / "queue.json"]):
        assert "shorten it" in cli(*command, fails=True).err
