"""Lost files, odd remotes and hand-written JSON."""

import json

import pytest

from correction_memory.share.git import GitError
from correction_memory.share.syncing import ManyMissingError, sync


def test_an_emptied_rule_file_withdraws_nothing_unasked(cli, workspace, remote, desktop):
    for number in range(6):
        cli.log(f"Rule {number}")
    cli("sync", remote.path)
    file = workspace / "memory/corrections/global.jsonl"
    file.write_text("")
    refusal = cli("sync", fails=True).err
    desktop.sync()
    assert "6 rules have gone" in refusal and "Rule 3" in refusal and len(desktop.rules()) == 6
    cli("sync", "--restore")
    assert len(cli.records()) == 6
    file.write_text("")
    assert cli("sync", "--yes").err.count("Withdrew everywhere") == 6
    desktop.sync()
    assert desktop.rules() == {}


def test_all_of_a_few_rules_is_many_but_forgetting_needs_no_second_yes(laptop):
    ids = [laptop.teach(text) for text in ("Use uv", "Use ruff")]
    laptop.sync()
    laptop.rule_file.unlink()
    with pytest.raises(ManyMissingError):
        laptop.sync()
    sync(laptop.store, missing="restore")
    for rule_id in ids:
        laptop.decide("forget", rule_id)
    assert {rule["id"] for rule in laptop.sync().withdrawn_here} == set(ids)


def test_a_rejected_push_gives_the_servers_reason(laptop, remote):
    hook = remote.path / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho Commits must be signed >&2\nexit 1\n")
    hook.chmod(0o755)
    laptop.teach("Use uv")
    with pytest.raises(GitError, match=r"refused the push: Commits must be signed.*allow pushes"):
        laptop.sync()


def test_a_remote_may_use_sha256(laptop, desktop, remote):
    remote.git("init", "--bare", "--object-format=sha256", "wide")
    remote.path /= "wide"
    for machine, text in ((laptop, "Use uv"), (desktop, "Use ruff")):
        machine.teach(text)
        machine.sync()
    assert desktop.texts() == ["Use ruff", "Use uv"]


def test_kept_and_paths_travel(cli, laptop, desktop, home):
    rule = laptop.teach("Use zod", kept=True, paths=["src/**"])
    laptop.sync()
    desktop.sync()
    assert (desktop.rules()[rule]["kept"], desktop.rules()[rule]["paths"]) == (True, ["src/**"])
    cli("--workspace", desktop.folder, "export", "out.jsonl")
    [imported] = cli.json("import", "out.jsonl")
    assert (imported["kept"], imported["paths"]) == (True, ["src/**"])


def array(count):
    return json.dumps([{"correction": f"Rule {number}", "agent": None} for number in range(count)], indent=2)


def test_trailing_commas_are_passed_over(cli, home):
    (home / "in.json").write_text(array(5).replace("null\n", "null,\n").replace("}\n]", "},\n]"))
    assert "warning" not in cli("import", "in.json").err
    assert len(cli.records()) == 5


def test_damage_in_an_array_costs_one_item(cli, home):
    (home / "in.json").write_text(array(5).replace('"Rule 2"', "Rule 2"))
    result = cli("import", "in.json")
    assert result.err.count("warning") == 1 and "in.json:11: not valid JSON" in result.err
    assert len(cli.records()) == 4


def test_praise_is_left_out(cli, home):
    (home / "queue.json").write_text(json.dumps([{"type": "positive", "message": "Lovely, thanks"}]))
    assert "1 with only praise" in cli("import", "queue.json").err and cli.records() == []
