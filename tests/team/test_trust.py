"""A colleague's side: what the file can do before, and after, they trust it."""

import os
import time

import pytest

from correction_memory.store.store import Store
from tests.support.seeding import everything_under, write_settings


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def is_blocked(hooks):
    return hooks.bash("npm install").output.get("permissionDecision") == "deny"


def states(cli):
    return {rule["name"]: rule["state"] for rule in cli.json("trust", "--all")["rules"]}


def test_a_clone_plants_nothing_and_says_so_once(cli, hooks, file, workspace):
    assert not is_blocked(hooks)
    first = hooks.start()
    assert first.message.count("\n") == 0 and "2 rules waiting" in first.message
    assert "pnpm" not in str([first, hooks.spawn(), hooks.type("go on")])
    assert hooks.other("later").start() == {}
    refusal = cli("trust", fails=True).err
    assert "Use pnpm" in refusal and "Guard: Blocks running `npm`" in refusal and "--yes" in refusal
    assert cli.records() == [] and b"pnpm" not in everything_under(workspace)


def test_trust_delivers_and_guards_here_only_and_undo_takes_it_back(cli, hooks, trusted, tmp_path):
    started = hooks.start()
    assert "Use pnpm" in started.context and not started.message and is_blocked(hooks)
    (other := tmp_path / "other").mkdir()
    (other / trusted.name).write_text(trusted.read_text())
    assert not hooks.other("elsewhere", other).start().context
    cli("undo")
    assert not is_blocked(hooks) and set(states(cli).values()) == {"new"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use pnpm", "Use bun"),
        ('"block"', '"warn"'),
        ("guards", 'agent = "qa"\nguards'),
        ("guards", 'paths = "web/**"\nguards'),
    ],
)
def test_a_change_waits_while_the_trusted_version_holds(cli, hooks, trusted, old, new):
    edit(trusted, old, new)
    started = hooks.start()
    assert "1 rule waiting" in started.message and "Use pnpm" in started.context and "bun" not in str(started)
    assert is_blocked(hooks)
    assert "Until then: Use pnpm" in cli("trust", "--yes").err
    assert len(cli.records("--status", "approved")) == 2 and set(states(cli).values()) == {"trusted"}


def test_a_new_name_or_layout_asks_nothing(cli, hooks, trusted):
    edit(trusted, "[rules.pnpm]", "# Why\n[rules.packages]")
    edit(trusted, 'command = "npm", level = "block"', "level='block', command='npm'")
    assert not hooks.start().message and is_blocked(hooks)


def test_a_removed_rule_is_withdrawn_with_a_word_and_returns_unasked(hooks, trusted):
    hooks.start()
    text = trusted.read_text()
    trusted.unlink()
    assert not is_blocked(hooks)
    told = hooks.type("go on")
    assert 'Withdrew "Use pnpm"' in told.message and "Use pnpm" in told.context
    trusted.write_text(text)
    assert is_blocked(hooks) and not hooks.type("go on").message


def test_a_rule_that_was_never_on_the_default_branch_follows_its_checkout(
    cli, hooks, project, file, git, tmp_path
):
    (project / ".git/config").unlink()
    for step in (
        ["init", "-b", "topic"],
        ["add", "."],
        ["commit", "-m", "Rules"],
        ["worktree", "add", tmp_path / "side"],
    ):
        git(project, *step)
    cli("trust", "--yes")
    side = hooks.other("side", tmp_path / "side")
    assert is_blocked(side) and not side.start().message
    (tmp_path / "side" / file.name).write_text("")
    for _ in range(2):
        assert is_blocked(hooks) and not is_blocked(side)
    assert not hooks.start().message and "Withdrew" in side.start().message


@pytest.mark.parametrize("by_forget", [True, False])
def test_muting_lasts_until_it_is_trusted_by_name(cli, hooks, trusted, by_forget):
    [rule] = [record["id"] for record in cli.records() if record["guards"]]
    cli(*(["forget", rule] if by_forget else ["trust", "--mute", "pnpm"]))
    edit(trusted, "[rules.tests]", "# A comment\n[rules.tests]")
    cli("trust", "--yes")
    assert not is_blocked(hooks) and states(cli) == {"pnpm": "muted", "tests": "trusted"}
    cli("trust", "pnpm", "--yes")
    assert is_blocked(hooks)


def link_out(file):
    file.rename(outside := file.parents[1] / "outside.toml")
    file.symlink_to(outside)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda file: edit(file, "[rules.tests]", "<<<<<<< PLANTED\n[rules.tests]"),
            ":5: it has merge markers",
        ),
        (lambda file: edit(file, '"Use pnpm"', "PLANTED"), ":2: it is not valid TOML"),
        (lambda file: file.write_text("[rules.PLANTED]\n" * 2), ":2: a name or key is used twice"),
        (lambda file: edit(file, "guards", "PLANTED"), ":1: this rule has a key other than"),
        (lambda file: edit(file, "Use pnpm", "PLANTED" * 300), ":1: this rule's `rule` should be"),
        (lambda file: file.write_text("# PLANTED\n" * 100_000), "larger than 256 kB"),
        (lambda file: file.write_text("a = " + "[" * 100_000), "not valid TOML"),
        (lambda file: file.write_bytes(b"# caf\xe9"), "not UTF-8"),
        (lambda file: (file.unlink(), os.mkfifo(file)), "a device"),
        (link_out, "a link out of the project"),
    ],
)
def test_a_bad_file_gets_one_message_and_trusted_rules_hold(cli, hooks, trusted, damage, cause):
    damage(trusted)
    started = hooks.start()
    assert cause in started.message and "\n" not in started.message and "PLANTED" not in str(started)
    assert "Use pnpm" in started.context and not hooks.type("go on").message
    assert cause in cli("trust", "--yes", fails=True).err


def test_a_guard_that_cannot_work_holds_up_only_its_rule(cli, file):
    edit(file, "command", "comand")
    assert "the nearest is `command`" in cli("trust", "--yes", fails=True).err
    assert states(cli) == {"pnpm": "new", "tests": "trusted"}


def test_an_unchanged_file_is_not_opened(hooks, trusted, monkeypatch):
    hooks.start()
    monkeypatch.setattr("correction_memory.share.team_file.parse", None)
    assert hooks.type("go on") == {} and is_blocked(hooks)


def test_trust_does_not_travel_or_lapse(cli, trusted, workspace, git, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    assert cli.json("sync", tmp_path / "remote.git")["sent"] == 0 and cli("export").out == ""
    (tmp_path / "list.json").write_text(cli("list", "--json").out)
    cli("--workspace", tmp_path / "other", "import", tmp_path / "list.json")
    cli("--workspace", tmp_path / "other", "approve", "--imported")
    assert "(new)" in cli("--workspace", tmp_path / "other", "trust", fails=True).err
    write_settings(workspace, "rule_days = 1")
    later = Store(str(workspace), lambda: time.time() + 1e8)
    assert set(map(later.status, later.read().records.values())) == {"approved"}


@pytest.fixture
def on_main(cli, project, file, git):
    """The trusted file is committed on main. The branch `old` is from before it."""
    git(project, "init", "-b", "main")
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "branch", "old")
    git(project, "add", ".")
    git(project, "commit", "-m", "Rules")
    cli("trust", "--yes")
    return file


@pytest.mark.parametrize(
    "step", [["checkout", "old"], ["checkout", "--detach", "old"], ["rm", ".corrections.toml"]]
)
def test_the_default_branchs_rules_hold_without_the_file(cli, hooks, project, on_main, git, step):
    hooks.start()
    git(project, *step)
    later = hooks.other("later").start()
    assert is_blocked(hooks) and "Use pnpm" in later.context and not later.message
    cli("trust", "--mute", "pnpm")
    assert not is_blocked(hooks)


def test_they_hold_in_a_new_worktree_until_they_leave_the_default_branch(
    hooks, project, on_main, git, tmp_path
):
    git(project, "worktree", "add", tmp_path / "side", "old")
    side = hooks.other("side", tmp_path / "side")
    assert is_blocked(side)
    git(project, "rm", on_main.name)
    git(project, "commit", "-m", "No rules")
    assert not is_blocked(side) and "Withdrew" in side.type("go on").message


def test_a_removal_that_is_only_committed_here_waits_for_origin(hooks, project, on_main, git):
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(project, "rm", on_main.name)
    git(project, "commit", "-m", "No rules")
    assert is_blocked(hooks)
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert not is_blocked(hooks)


def test_a_guard_that_is_edited_out_of_the_file_holds(hooks, on_main):
    on_main.write_text("[rules.pnpm]\nrule = 'Use pnpm'\n")
    assert is_blocked(hooks)


def test_a_change_that_is_trusted_on_a_branch_holds_there(cli, hooks, project, on_main, git):
    git(project, "checkout", "-b", "looser")
    edit(on_main, '"npm"', '"yarn"')
    cli("trust", "--yes")
    assert not is_blocked(hooks)
    git(project, "checkout", "-f", "main")
    assert is_blocked(hooks)


@pytest.mark.parametrize("order", [("trust", "sync"), ("sync", "trust")])
@pytest.mark.parametrize("ending", ["guard R1 off", "forget R1", "elsewhere"])
def test_ones_own_shared_rule_is_one_rule_on_a_second_machine(cli, hooks, git, tmp_path, order, ending):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", remote)
    first = ("--workspace", tmp_path / "first")
    for words in (["keep", "Use pnpm, not npm", "--project"], ["guard", "R1", "block"], ["share", "R1"]):
        cli(*first, *words)
    cli(*first, "sync", remote)
    for step in order:
        cli(step, "--yes" if step == "trust" else remote)
    [listed] = cli("list").out.splitlines()
    assert "R1" in listed and is_blocked(hooks)
    if ending == "elsewhere":
        cli(*first, "guard", "R1", "off")
        cli(*first, "sync")
    else:
        cli(*ending.split())
    cli("sync")
    assert not is_blocked(hooks)


def test_a_yes_before_reading_says_that_nothing_is_trusted(hooks, file):
    assert "Nothing is trusted yet" in hooks.type("/reflect trust yes").message and not is_blocked(hooks)
    assert "Trusted 2 rules" in hooks.type("/reflect trust yes").message


def test_a_mute_that_would_mute_nothing_is_refused(cli, file):
    assert "Name the rules" in cli("trust", "--mute", fails=True).err
    file.unlink()
    assert "Name the rules" in cli("trust", "--mute", "all", fails=True).err


@pytest.mark.parametrize("names", [["pnpm"], ["pnpm", "tests"]])
@pytest.mark.parametrize("sentence", [None, "mute all", "mute 2 all"])
def test_muting_all_includes_the_trusted_rules(cli, hooks, file, names, sentence):
    cli("trust", *names, "--yes")
    if sentence:
        hooks.type(f"/reflect trust {sentence}")
    else:
        cli("trust", "--mute", "all")
    assert not is_blocked(hooks)
    cli("trust", "all", "--yes")
    assert states(cli) == {"pnpm": "muted", "tests": "muted"}


def test_an_export_has_ones_own_rewording_until_that_is_shared(cli, trusted, tmp_path):
    rule = cli.json("reword", "the pnpm rule", "Use pnpm, even in scripts")
    cli("export", tmp_path / "rules.jsonl")
    [moved] = cli.json("--workspace", tmp_path / "other", "import", tmp_path / "rules.jsonl")
    assert (moved["correction"], moved["team"]) == ("Use pnpm, even in scripts", None)
    cli("share", rule["id"])
    assert cli("export").out == ""
