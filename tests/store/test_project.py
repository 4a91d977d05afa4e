import subprocess

import pytest

from correction_memory.project import find_project
from correction_memory.store.records import new_record
from correction_memory.store.scope import holds_in, scope_of
from tests.support.seeding import make_repository


@pytest.fixture
def reaches(home):
    def check(said_in, asked_in):
        record = new_record("Use uv", 0, **scope_of(find_project(str(said_in), str(home))))
        return holds_in(record, find_project(str(asked_in), str(home)))

    return check


def test_a_subfolder_and_a_worktree_are_the_same_project(tmp_path, reaches):
    main, tree = tmp_path / "api", tmp_path / "feature"
    (main / "src").mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tree]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert reaches(main / "src", tree) and reaches(tree, main)


def test_two_repositories_with_one_name_differ(tmp_path, reaches):
    first = make_repository(tmp_path / "a/api", "git@example.com:a/api.git")
    assert not reaches(first, make_repository(tmp_path / "b/api", "git@example.com:b/api.git"))
    assert not reaches(make_repository(tmp_path / "c/api"), make_repository(tmp_path / "d/api"))


@pytest.mark.parametrize(
    "url", ["https://me:token@example.com/Team/api", "ssh://git@example.com:22/team/api.git/"]
)
def test_scope_follows_the_repository_whatever_its_path_or_url(tmp_path, home, reaches, url):
    second = make_repository(tmp_path / "elsewhere", url)
    assert reaches(make_repository(tmp_path / "api", "git@example.com:team/api.git"), second)
    assert find_project(str(second), str(home)).repository == "example.com/team/api"


def test_the_home_folder_is_no_project_even_as_a_dotfiles_repository(home, reaches):
    make_repository(home)
    assert find_project(str(home), str(home)) is None
    assert not reaches(home / "notes", home / "blog")
    assert reaches(home / "notes", home / "notes" / "2026")
