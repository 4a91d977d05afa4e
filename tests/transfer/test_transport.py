"""The command, and git underneath it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from correction_memory.share.git import GitError, Remote, address_of, shown
from tests.support.seeding import write_settings

posix_only = pytest.mark.skipif(os.name != "posix", reason="the remote's hooks are shell scripts")


def set_hook(remote, body):
    hook = remote.path / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{body}\n")
    hook.chmod(0o755)


@pytest.mark.parametrize("flag", [(), ("--remote",)])
def test_the_remote_is_remembered(cli, remote, laptop, flag, monkeypatch, tmp_path):
    assert "sync URL" in cli("sync", fails=True).err
    cli.log("Use tabs")
    assert "sent 1 change" in cli("sync", *flag, "../remote.git").err
    rule = laptop.teach("Write tests")
    laptop.sync()
    monkeypatch.chdir(tmp_path)
    assert cli.json("sync")["added"] == [rule]


def test_the_setting_names_the_remote(cli, workspace, remote):
    write_settings(workspace, f"sync_remote = '{remote.path}'")
    cli.log("Use tabs")
    cli("sync")
    assert "Use tabs" in remote.text()


def test_a_wrong_remote_fails_in_one_line_and_is_not_remembered(cli, remote, tmp_path):
    cli("sync", remote.path)
    [message] = cli("sync", tmp_path / "typo.git", fails=True).err.splitlines()
    assert "typo.git" in message and "does not appear to be a git repository" in message
    assert str(remote.path) in cli("sync").err
    assert "no git remote" in cli("sync", "--remote=--upload-pack=true", fails=True).err


def test_without_git(cli, remote, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs git" in cli("sync", remote.path, fails=True).err


def test_addresses():
    for url in ("git@example.org:me/rules.git", "ssh://example.org/rules", "file:///srv/rules"):
        assert address_of(url, "/here") == url
    assert shown("https://me:hunter2@example.org/rules") == "https://example.org/rules"


def test_the_users_git_setup_is_neither_needed_nor_touched(laptop, remote, home, monkeypatch, tmp_path):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    laptop.teach("Use tabs")
    with monkeypatch.context() as inside_a_git_hook:
        inside_a_git_hook.setenv("GIT_DIR", str(tmp_path / "theirs"))
        inside_a_git_hook.setenv("GIT_WORK_TREE", str(tmp_path))
        laptop.sync()
    assert "Use tabs" in remote.text() and not (tmp_path / "theirs").exists()


def test_a_lost_race_is_run_again(laptop, desktop, monkeypatch):
    forgotten = laptop.teach("Soon forgotten")
    laptop.sync()
    laptop.decide("forget", forgotten)
    laptop.teach("From the laptop")
    desktop.teach("From the desktop")
    push = Remote.push

    def push_second(self, data):
        monkeypatch.setattr(Remote, "push", push)
        desktop.sync()
        push(self, data)

    monkeypatch.setattr(Remote, "push", push_second)
    assert [rule["id"] for rule in laptop.sync().withdrawn_here] == [forgotten]
    desktop.sync()
    assert laptop.texts() == desktop.texts() == ["From the desktop", "From the laptop"]


def test_machines_that_sync_at_once_all_get_through(computer):
    machines = [computer(name) for name in "abcd"]
    for machine in machines:
        machine.teach(f"Rule from {machine.folder.name}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda machine: machine.sync(), machines))
    machines[0].sync()
    assert len(machines[0].texts()) == 4


@posix_only
def test_a_refused_push_is_made_up_for_later(laptop, desktop, shared, remote, settle):
    set_hook(remote, "echo over quota >&2; exit 1")
    laptop.edit_by_hand(shared)
    laptop.teach("Write tests")
    with pytest.raises(GitError, match="over quota"):
        laptop.sync()
    set_hook(remote, "exit 0")
    settle()
    assert desktop.texts() == ["Write tests"]


@posix_only
def test_the_store_stays_open_during_a_push(laptop, remote):
    log = f"'{sys.executable}' -m correction_memory --workspace '{laptop.folder}' log global '' 'Meanwhile'"
    set_hook(remote, log)
    laptop.teach("Use tabs")
    laptop.sync()
    assert laptop.texts() == ["Meanwhile", "Use tabs"]


@posix_only
def test_a_silent_remote_is_given_up_on(remote, tmp_path):
    set_hook(remote, "sleep 600")
    transport = Remote(str(remote.path), str(tmp_path / "copy"), "rules.jsonl", timeout=3)
    with pytest.raises(GitError, match="no answer in 3 seconds"):
        transport.push(b"{}\n")


def test_a_setting_that_pushes_only_submodules_does_not_lose_the_push(cli, remote, home):
    (home / ".gitconfig").write_text("[push]\nrecurseSubmodules = only\n")
    cli.log("Use tabs")
    assert "sent 1 change" in cli("sync", remote.path).err and "Use tabs" in remote.text()


def test_a_push_that_went_elsewhere_is_no_success(cli, remote, home, tmp_path):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "other.git"], check=True)
    (home / ".gitconfig").write_text(f'[url "{tmp_path}/other.git"]\npushInsteadOf = {remote.path}\n')
    cli.log("Use tabs")
    assert "has not changed" in cli("sync", remote.path, fails=True).err


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a folder away")
def test_a_remote_of_another_user_names_safe_directory(cli, remote):
    os.chown(remote.path, 12345, 12345)
    assert "safe.directory" in cli("sync", remote.path, fails=True).err
