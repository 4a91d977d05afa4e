"""Decisions whose effects reach beyond the one record."""

import json
import shutil

import pytest

from correction_memory import get_corrections
from tests.support.seeding import everything_under, make_repository, write_settings


def approve_group(cli):
    [group] = cli.json("reflect", "--dedupe")["groups"]
    cli("approve", *group["ids"])
    return group["ids"]


def edit_rules(workspace, change):
    path = workspace / "memory/corrections/global.jsonl"
    lines = (change(json.loads(line)) for line in path.read_text().splitlines())
    path.write_text("".join(json.dumps(line) + "\n" for line in lines if line))


def test_a_group_across_projects_stays_one_rule_in_each(cli, project, tmp_path, monkeypatch):
    first = cli.propose("Use uv instead of pip")
    monkeypatch.chdir(make_repository(tmp_path / "web"))
    second = cli.propose("Use uv instead of pip")
    approve_group(cli)
    cli("modify", first, "Use uv for everything")
    assert [record["id"] for record in get_corrections("global")] == [second]


@pytest.fixture
def merged(cli):
    for wording in ("use const instead of var", "prefer const over var"):
        cli.propose(wording)
    ids = approve_group(cli)
    assert cli("preamble", "Explore").out.count("**Correction:**") == 1
    return ids


def test_a_merged_rule_that_is_reworded_by_hand_is_delivered(cli, workspace, merged):
    edit_rules(workspace, lambda line: line | {"correction": "Use tabs"} if line["id"] == merged[1] else line)
    assert cli("preamble", "Explore").out.count("**Correction:**") == 2


def test_a_merged_rule_stands_for_itself_once_its_lead_is_deleted(workspace, merged):
    edit_rules(workspace, lambda line: None if line["id"] == merged[0] else line)
    assert [record["id"] for record in get_corrections("global")] == [merged[1]]


def test_a_line_is_followed_from_a_worktree_into_the_main_checkout(cli, hooks, project, monkeypatch):
    worktree, git_folder = project.with_name("feature"), project / ".git/worktrees/feature"
    for folder in (worktree, git_folder):
        folder.mkdir(parents=True)
    (git_folder / "commondir").write_text("../..")
    (worktree / ".git").write_text(f"gitdir: {git_folder}")
    (worktree / "CLAUDE.md").write_text("Mine\n")
    monkeypatch.chdir(worktree)
    rule = cli.propose("Use uv")
    cli("apply", rule)
    monkeypatch.chdir(project)
    shutil.copy(worktree / "CLAUDE.md", project)
    shutil.rmtree(worktree)

    assert hooks.start().context == "" and "has gone" not in cli("reflect").out
    cli("apply", rule)
    cli("forget", rule)
    assert (project / "CLAUDE.md").read_text() == "Mine\n" and not worktree.exists()


def test_a_file_that_apply_created_goes_with_its_last_line(cli, project):
    rule = cli.propose("Use uv")
    cli("apply", rule)
    cli("forget", rule)
    assert not (project / "CLAUDE.md").exists()
    cli("undo")
    assert "Use uv" in (project / "CLAUDE.md").read_text()


@pytest.mark.parametrize("change", [["--agent", "doc"], ["--project"]])
@pytest.mark.parametrize("wording", [[], ["Be very brief"]])
def test_narrowing_an_applied_rule_takes_its_line_out(cli, project, home, change, wording):
    rule = cli.propose("Be brief", "--target", "preference")
    cli("apply", rule)
    assert "taken out" in cli("modify" if wording else "approve", rule, *wording, *change).err
    assert not (home / ".claude/CLAUDE.md").exists()
    assert [record["expires_at"] for record in cli.records("--status", "approved")] == [None]


def test_code_stays_code_in_an_instruction_file(cli, project):
    cli("apply", cli.propose("Use `@fixture`, not @notes.md, `a`@b.md or `<system>`"))
    expected = r"Use `@fixture`, not \@notes.md, `a`\@b.md or `&lt;system>`"
    assert expected in (project / "CLAUDE.md").read_text()


@pytest.mark.parametrize(
    ("wording", "stops_npm"),
    [
        ("Install with pnpm, never npm", True),
        ("Be brief", True),
        ("use bun, not pnpm or npm", True),
        ("Use npm, not pnpm", False),
    ],
)
def test_a_guard_follows_a_new_wording_unless_it_is_reversed(cli, wording, stops_npm):
    cli.log("Be brief")
    rule = cli.log("Use pnpm, not npm")
    cli("guard", "add", rule, "--yes")
    assert "Guard" in cli("modify", rule, wording).err
    assert bool(cli.json("guard", "test", "npm i")["level"]) == stops_npm


@pytest.mark.parametrize(
    ("rule", "wanted", "forbidden"),
    [
        ("Use uv run pytest, not pytest", "uv run pytest -q", "uv run true && pytest -q"),
        ("use python -m pip instead of pip", "python3 -m pip install rich", "sudo pip install rich"),
        ("Never run tsc; use `npx tsc`", "npx tsc --noEmit", "tsc"),
        ("use bundle exec rspec, not rspec", "bundle exec rspec", "env A=1 rspec"),
    ],
)
def test_a_guard_lets_through_the_form_that_its_rule_asks_for(cli, rule, wanted, forbidden):
    cli("guard", "add", cli.log(rule), "--yes")
    assert [cli.json("guard", "test", command)["level"] for command in (wanted, forbidden)] == [None, "ask"]


def test_a_guard_that_holds_a_secret_is_refused(cli):
    refused = cli("guard", "add", cli.log("No keys in code"), "--text", "password=hunter22", fails=True)
    assert "secret" in refused.err and "hunter22" not in refused.err


def test_a_conflict_can_expire_once_the_rule_has_gone(cli):
    rule, capture = cli.log("Use tabs, not spaces"), cli.propose("Use spaces, not tabs")
    assert cli.record(capture)["expires_at"] is None
    cli("forget", rule)
    assert cli.record(capture)["expires_at"]


@pytest.mark.parametrize("words", [("userID", "userId"), ("'x'", '"x"')])
def test_a_reversal_of_spelling_alone_is_no_repeat(cli, words):
    rule = cli.log("use {}, not {}".format(*words))
    assert cli.record(cli.propose("use {1}, not {0}".format(*words)))["conflicts_with"] == rule


def test_a_reversal_that_was_stored_in_halves_is_not_auto_stored(cli, hooks, workspace):
    write_settings(workspace, "auto_store = true")
    assert "Auto-stored" in hooks.type("Correction: use const instead of var").message
    assert "conflicts" in hooks.type("Correction: use var instead of const").message
    assert len(cli.json("reflect", "--dedupe")["conflicts"]) == 1
    assert cli("preamble", "Explore").out.count("**Correction:**") == 1


def test_typing_what_was_only_proposed_auto_stores_it(cli, hooks, workspace):
    write_settings(workspace, "auto_store = true")
    cli.propose("never use eval")
    assert "Auto-stored" in hooks.type("Correction: never use eval").message


def test_a_rule_of_two_sentences_said_again_counts_once(cli, hooks):
    rule = cli.log("Use uv instead of pip. Never commit to main.", "global", "--project")
    hooks.type("Use uv instead of pip. Never commit to main.")
    assert len(cli.record(rule)["repeats"]) == 1 and len(cli.records()) == 1


def test_a_purge_leaves_rules_that_hold_its_words_alone(cli, hooks, workspace):
    hooks.type("No, use uvicorn instead of gunicorn")
    cli.log("use uv for scripts")
    purged = cli.log("use uv")
    hooks.start()
    cli("forget", purged, "--purge")
    assert b"(erased)icorn" not in everything_under(workspace)
    told = hooks.type("go on").context
    assert "erased" not in told and "use uv for scripts" not in told


@pytest.mark.parametrize(
    ("rule", "command", "wrapper"),
    [
        ("Ask me before running sudo rm -rf", "rm -rf", "sudo"),
        ("use sudo rm -rf only if I say so", "rm -rf", "sudo"),
        ("npx prisma db push is banned", "prisma db push", "npx"),
        ("never use uv run pytest", "pytest", "uv run"),
    ],
)
def test_a_wrapper_that_the_rule_does_not_ask_for_is_not_spared(cli, rule, command, wrapper):
    cli("guard", "add", cli.log(rule), "--command", command)
    assert cli.json("guard", "test", f"{wrapper} {command} x")["level"] == "ask"


def test_a_guard_spares_the_wrapper_of_the_new_wording(cli):
    rule = cli.log("use uv run pytest, not pytest")
    cli("guard", "add", rule, "--yes")
    cli("modify", rule, "use poetry run pytest, not pytest")
    levels = [cli.json("guard", "test", f"{tool} run pytest")["level"] for tool in ("uv", "poetry")]
    assert levels == ["ask", None]


@pytest.mark.parametrize("rule", ["用{}，不要用{}", "rename {} to {}", "name it {}, don't call it {}"])
def test_two_spellings_of_a_name_in_the_other_order_are_another_rule(cli, rule):
    assert cli.log(rule.format("userID", "userId")) != cli.log(rule.format("userId", "userID"))
