"""Rules belong to the repository that a call touches, wherever the session began."""

import pytest

from tests.support.agents import AGENTS, Ended, everywhere

COMMIT = "commit --allow-empty -qam x"


@pytest.mark.parametrize("host", AGENTS)
@pytest.mark.parametrize("start", ["..", "../notes"])
def test_a_projects_guards_hold_in_a_session_that_began_elsewhere(
    home, store, shop, notes, rule, host, start
):
    agent = AGENTS[host](home, (shop / start).resolve(), store)
    rule({"command": "git commit", "first_run": ["pytest"]}, project=str(shop))
    assert agent.run(f"cd {shop} && git {COMMIT}")
    assert agent.run(f"git -C {shop} {COMMIT}")
    assert not agent.run(f"git -C {notes} {COMMIT}")
    agent.run(f"cd {shop} && pytest")
    assert not agent.run(f"git -C {shop} {COMMIT}")
    rule({"path": "vendor/**"}, project=str(shop))
    assert agent.write(shop / "vendor/lib.js", "x")
    assert not agent.write(notes / "vendor/lib.js", "x")


@everywhere
def test_a_projects_guards_do_not_hold_in_another_repository(agent, rule, shop, notes):
    rule({"command": "git commit"}, project=str(shop))
    assert not agent.run(f"cd ../notes && git {COMMIT}")
    assert not agent.run(f"git -C ../notes {COMMIT}")
    assert agent.run(f"(cd ../notes && git {COMMIT}); git {COMMIT}")


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        (f"pushd ../notes; git {COMMIT}; popd", False),
        (f"pushd ../notes; popd; git {COMMIT}", True),
        (f"cd ../notes; cd -; git {COMMIT}", True),
        (f'd=../notes; cd "$d" && git {COMMIT}', False),
        (f"git -c a.b=c -C ../notes {COMMIT}", False),
        (f"git --git-dir=../notes/.git --work-tree=../notes {COMMIT}", False),
        (f"GIT_DIR=../notes/.git git {COMMIT}", False),
        (f"cd ../notes && git --git-dir ../shop/.git {COMMIT}", True),
        (f"env -C ../notes git {COMMIT}", False),
        (f"bash -c 'cd ../notes && git {COMMIT}'", False),
        (f"git init -q ../fresh && cd ../fresh && git {COMMIT}", False),
        (f"cd $(mktemp -d) && git init -q && git {COMMIT}", False),
        (f'cd "$(git rev-parse --show-toplevel)" && git {COMMIT}', True),
        (f"git worktree add -q ../second && cd ../second && git {COMMIT}", True),
        (f"cd vendor && git {COMMIT}", True),
    ],
)
def test_other_ways_to_leave_the_repository(agent, rule, shop, notes, command, is_stopped):
    rule({"command": "git commit"}, project=str(shop))
    assert bool(agent.before_command("c", command)) == is_stopped


def test_a_hidden_write_into_the_project_is_seen_from_outside(home, store, shop, rule):
    agent = AGENTS["claude"](home, shop.parent, store)
    rule({"path": "vendor/**"}, "Leave vendor alone", project=str(shop))
    assert "Undo that change" in agent.run("python3 -c \"open('shop/vendor/lib.js', 'w')\"")
    assert "Undo that change" in agent.run("for f in $(find . -name '*.js'); do echo >> $f; done")


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "openclaw"])
def test_a_teams_guards_hold_and_follow_its_file(home, store, shop, cli, monkeypatch, host):
    team_file = '[rules.a]\nrule = "Leave vendor alone"\nguards = [{level = "block", path = "vendor/**"}]\n'
    monkeypatch.chdir(shop)
    agent = AGENTS[host](home, shop.parent, store)
    (shop / ".corrections.toml").write_text(team_file)
    assert not agent.write("shop/vendor/lib.js", "1")
    cli("trust", "--yes")
    assert agent.write("shop/vendor/lib.js", "2")
    (shop / ".corrections.toml").write_text("")
    assert not agent.write("shop/vendor/lib.js", "3")


@pytest.mark.parametrize("back", ["git switch -", "git checkout -", "git switch @{-1}"])
def test_a_switch_to_the_previous_branch_is_followed(agent, rule, back):
    rule({"command": "git push", "branch": "main"})
    agent.run("git switch -c topic")
    assert agent.run(f"{back} && git push", Ended(0))
    assert not agent.run(f"{back} && {back} && git push", Ended(0))
    agent.run("git switch main")
    assert not agent.run(f"{back} && git push", Ended(0))


@pytest.mark.parametrize("line", ["npm --prefix {} i", "npm i -C {}", "uv --directory {} run npm i"])
def test_a_flag_moves_a_command_as_cd_does(agent, rule, shop, notes, line):
    rule({"command": "npm"}, project=str(notes))
    assert agent.run(line.format("../notes"), Ended(0))
    assert not agent.run(line.format("vendor"), Ended(0))
