"""One repository has one identity, however it is addressed and wherever its folder goes."""

import json
import shutil
import subprocess

import pytest

from tests.support.seeding import make_repository, tracker_line, write_rules


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def started(folder, *flags):
    folder.mkdir()
    git(folder, "init", *flags)
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


@pytest.fixture
def keep(hooks):
    return lambda folder: hooks.other("teaching", folder).type("/keep Never edit the lock file")


@pytest.fixture
def holds(hooks):
    return lambda folder: "lock file" in hooks.other(folder.name, folder).start().context


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://acme@dev.azure.com/acme/My%20Shop/_git/api", "git@ssh.dev.azure.com:v3/acme/My%20Shop/api"),
        ("https://acme.visualstudio.com/shop/_git/api", "acme@vs-ssh.visualstudio.com:v3/acme/shop/api"),
        ("https://dev.azure.com/acme/_git/api", "git@ssh.dev.azure.com:v3/acme/api/api"),
        ("https://git.example.com/scm/shop/api.git", "ssh://git@git.example.com:7999/shop/api.git"),
        ("https://github.com/acme/api", "ssh://git@ssh.github.com:443/acme/api.git"),
        ("https://github.com/acme/api", "git@github-work:acme/api.git"),
        ("https://github.com/acme/api", "gh:acme/api"),
    ],
)
def test_each_address_of_a_repository_gets_its_rules(keep, holds, home, tmp_path, first, second):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Include work\n")
    (home / ".ssh/work").write_text(
        "Host other\n HostName example.org\nHost github-*\n HostName=github.com\n"
    )
    (home / ".gitconfig").write_text('[url "git@github.com:"]\n\tinsteadOf = gh:\n')
    urls = {"one": first, "two": second, "web": second.replace("api", "web")}
    for name, url in urls.items():
        git(started(tmp_path / name), "remote", "add", "origin", url)
    keep(tmp_path / "two")
    assert [holds(tmp_path / name) for name in urls] == [True, True, False]


def test_a_rule_stored_under_an_older_name_holds_in_both_clones(holds, workspace, tmp_path):
    ssh = make_repository(tmp_path / "ssh", "git@ssh.dev.azure.com:v3/acme/shop/api")
    https = make_repository(tmp_path / "https", "https://dev.azure.com/acme/shop/_git/api")
    stored = {"project": "/elsewhere", "repository": "ssh.dev.azure.com/v3/acme/shop/api"}
    write_rules(workspace, "global", tracker_line("Never edit the lock file", **stored))
    assert holds(ssh) and holds(https)


@pytest.mark.parametrize("said_in", ["main", "side"])
def test_a_separate_git_folder_is_one_project_with_its_worktrees(keep, holds, tmp_path, said_in):
    main = started(tmp_path / "main", "--separate-git-dir", tmp_path / "kept apart")
    git(main, "worktree", "add", tmp_path / "side")
    keep(tmp_path / said_in)
    assert holds(main) and holds(tmp_path / "side")


def test_rules_follow_a_renamed_folder_and_not_a_copy_of_its_starter(cli, keep, holds, tmp_path):
    shop = started(tmp_path / "shop")
    shutil.copytree(shop, tmp_path / "blog")
    keep(shop)
    shop.rename(tmp_path / "store")
    assert not holds(tmp_path / "blog") and holds(tmp_path / "store")
    assert cli.records()[0]["project"] == str(tmp_path / "store")


def test_rules_follow_a_move_by_copying_but_not_a_fork(keep, holds, tmp_path):
    shop = started(tmp_path / "shop")
    keep(shop)
    for name in ("early", "moved", "fork"):
        shutil.copytree(shop, tmp_path / name)
    git(tmp_path / "fork", "remote", "add", "origin", "git@example.com:them/shop.git")
    assert not holds(tmp_path / "early")
    shutil.rmtree(shop)
    assert [holds(tmp_path / name) for name in ("fork", "early", "moved")] == [False, False, True]


def test_a_rule_of_an_earlier_release_follows_too(holds, workspace, tmp_path):
    shop = started(tmp_path / "shop")
    path = write_rules(workspace, "global", tracker_line("Never edit the lock file", project=str(shop)))
    assert holds(shop)
    shop.rename(tmp_path / "store")
    assert holds(tmp_path / "store") and json.loads(path.read_text())["project"] == str(tmp_path / "store")


def test_a_purge_finds_the_line_in_a_renamed_clone(cli, keep, tmp_path, monkeypatch):
    shop = started(tmp_path / "shop")
    git(shop, "remote", "add", "origin", "git@example.com:us/shop.git")
    keep(shop)
    monkeypatch.chdir(shop)
    cli("apply", "R1")
    assert "lock file" in (shop / "CLAUDE.md").read_text()
    store = shop.rename(tmp_path / "store")
    monkeypatch.chdir(store)
    cli("forget", "R1", "--purge")
    assert not [path for path in store.glob("*.md") if "lock file" in path.read_text()]


@pytest.mark.parametrize("opened", [("shop", "old"), ("old", "shop")])
def test_an_unrelated_repository_at_the_old_path_gets_nothing(keep, holds, tmp_path, opened):
    shop = started(tmp_path / "shop")
    git(shop, "commit", "--allow-empty", "-m", "Sell things")
    keep(shop)
    shop.rename(tmp_path / "old")
    started(tmp_path / "shop")
    assert {name: holds(tmp_path / name) for name in opened} == {"shop": False, "old": True}


def test_a_copy_that_is_put_in_a_folders_place_keeps_its_rules(keep, holds, tmp_path):
    shop = started(tmp_path / "shop")
    keep(shop)
    shutil.copytree(shop.rename(tmp_path / "backup"), shop)
    assert [holds(tmp_path / name) for name in ("backup", "shop")] == [False, True]
