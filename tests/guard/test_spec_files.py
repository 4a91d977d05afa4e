"""A file of guards is read as people save it, like a file of rules."""

import json

import pytest

SPEC = json.dumps([{"command": "git push", "level": "block"}], indent=2)


@pytest.mark.parametrize(
    "data",
    [
        SPEC.replace("\n", "\r\n").encode("utf-16"),
        SPEC.replace('"\n', '",\n').replace("}\n", "},\n").encode(),
        SPEC.replace("git push", "git\u00a0push").encode(),
        b'{"command": "git push",\n"level": "block"\n}',
        b'{"command": "git push"\n, "level": "block"}',
    ],
    ids=["utf-16", "trailing-commas", "no-break-space", "one-object", "leading-comma"],
)
def test_the_guard_holds(cli, tmp_path, data):
    (tmp_path / "spec.json").write_bytes(data)
    cli("guard", "add", cli.log("Never push"), "--spec", tmp_path / "spec.json", "--yes")
    assert cli.json("guard", "test", "git push")["level"] == "block"


@pytest.mark.parametrize(("text", "cause"), [(SPEC.replace('"block"', "block"), "line 4"), ("", "between 1")])
def test_a_damaged_file_adds_nothing(cli, tmp_path, text, cause):
    (tmp_path / "spec.json").write_text(text)
    rule = cli.log("Never push")
    assert cause in cli("guard", "add", rule, "--spec", tmp_path / "spec.json", "--yes", fails=True).err
    assert cli.records()[0]["guards"] == []
