"""The sharer's side."""

import pytest
import tomli

from tests.support.repositories import Repository
from tests.support.seeding import make_repository


def written(project):
    return tomli.loads((project / ".corrections.toml").read_text())["rules"]


def test_the_file_holds_what_the_rule_demands_and_nothing_personal(cli, project, home):
    text = f"Run {project}/ci.sh, not {home}/bin/ci, with pw=hunter22"
    rule = cli.json("log", "qa", "Ann was cross", text, "--paths", "web/**")["id"]
    cli("guard", "add", rule, "--command", "npm")
    cli("share", rule)
    assert list(written(project).values()) == [
        {
            "rule": "Run ./ci.sh, not ~/bin/ci, with pw=[REDACTED]",
            "agent": "qa",
            "paths": ["web/**"],
            "guards": [{"command": "npm", "level": "ask"}],
        }
    ]


def test_the_sharer_gets_it_once_and_is_not_asked(cli, hooks, project):
    rule = cli.log("Use pnpm")
    cli("guard", "add", rule, "--command", "npm", "--level", "block")
    hooks.start()
    cli("share", rule)
    assert hooks.type("go on") == {} and hooks.other("later").start().context.count("Use pnpm") == 1
    assert hooks.bash("npm i").output["permissionDecisionReason"].count("Use pnpm") == 1
    assert "had that already" in cli("share", rule).err
    (project / ".corrections.toml").unlink()
    started = hooks.other("last").start()
    assert f"({rule}) still holds" in started.message and "Use pnpm" in started.context


def test_a_new_wording_takes_the_old_ones_place_and_comments_stay(cli, project):
    rule, path = cli.log("Use pnpm"), project / ".corrections.toml"
    [name] = [shared["name"] for shared in cli.json("share", rule)["rules"]]
    path.write_bytes(before := path.read_bytes().replace(b'pnpm"', b'pnpm" # Ann').replace(b"\n", b"\r\n"))
    cli("share", cli.json("modify", rule, "Use bun")["id"])
    assert path.read_bytes() == before.replace(b"Use pnpm", b"Use bun") and list(written(project)) == [name]
    assert "pnpm" not in cli("preamble", "main").out


def test_what_cannot_be_shared_changes_nothing(cli, project, file, tmp_path, monkeypatch):
    before, live = file.read_text(), cli.log("Use uv", "global", "--project")
    assert "approve" in cli("share", live, cli.propose("Be brief"), fails=True).err
    assert file.read_text() == before
    file.write_text("<<<<<<< HEAD\n")
    assert "merge markers" in cli("share", live, fails=True).err
    monkeypatch.chdir(make_repository(tmp_path / "other"))
    assert "another project" in cli("share", live, fails=True).err


def test_sharing_trusts_no_other_rule(cli, file):
    cli("share", cli.log("Use uv"))
    assert "pnpm" not in cli("preamble", "main").out


def test_a_share_is_undone_only_where_its_file_is(cli, project, home, monkeypatch):
    cli("share", cli.log("Use uv"))
    monkeypatch.chdir(home)
    assert "undo it there" in cli("undo", fails=True).err
    monkeypatch.chdir(project)
    cli("undo")
    assert not (project / ".corrections.toml").exists()


def test_undoing_an_unshare_keeps_a_rule_out_of_check(cli, project):
    Repository(project).commit({".corrections.toml": '[rules.uv]\nrule = "Use uv"\ncheck = false\n'})
    cli("trust", "--yes")
    cli("unshare", "R1")
    cli("undo")
    assert written(project) == {"uv": {"rule": "Use uv", "check": False}}


@pytest.mark.parametrize("change", [("guard", "R1", "warn"), ("reword", "R1", "Use uv at home")])
@pytest.mark.parametrize("verb", ["share", "unshare"])
def test_undo_brings_back_the_teams_version_and_not_ones_own(cli, project, change, verb):
    text = '[rules.uv]\nrule = "Use uv"\nguards = [{command = "pip", level = "block"}]\n'
    Repository(project).commit({".corrections.toml": text})
    before = written(project)
    cli("trust", "--yes")
    cli(*change)
    cli(verb, "R1")
    cli("undo")
    assert written(project) == before


def test_undo_admits_that_an_uncommitted_version_is_gone(cli, project):
    (project / ".corrections.toml").write_text('[rules.uv]\nrule = "Use uv"\n')
    cli("trust", "--yes")
    cli("reword", "R1", "Use uv at home")
    cli("share", "R1")
    undone = cli("undo")
    assert "keeps your version" in undone.out + undone.err
