"""Which project a folder belongs to. Reads git's files directly: running git would cost a hook too much."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping

from .text import files

_GIT_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class Project:
    """`path` is shared by a repository's worktrees; `checkout` is the one that we are in."""

    def __init__(self, path: str, checkout: str | None = None, git_folder: str | None = None) -> None:
        self.path = path
        self.checkout = checkout or path
        self.nested: Project | None = None  # A submodule or other repository inside it, where we are now.
        self._git_folder = git_folder
        self._remotes: list[str] | None = None

    @property
    def remotes(self) -> list[str]:
        """Origin first."""
        if self._remotes is None:
            self._remotes = _remotes(self._git_folder, self.path) if self._git_folder else []
        return self._remotes

    @property
    def repository(self) -> str | None:
        """The name by which the project is known on other machines."""
        return self.remotes[0] if self.remotes else None

    def matches(self, project: str | None, repository: str | None) -> bool:
        if self.nested and self.nested.matches(project, repository):
            return True
        if project == self.path:
            return not (repository and self.remotes) or any(same_name(repository, r) for r in self.remotes)
        if repository == self.path:
            return True
        if project and not self._git_folder and is_inside(self.path, project):
            return True
        return repository in self.remotes or project in self.remotes


def same_name(repository: str, other: str) -> bool:
    """For two remotes seen at one path. A fork or a move keeps the name; another project there does not."""
    return repository.rpartition("/")[2] == other.rpartition("/")[2]


def find_repository(folder: str, home: str) -> Project | None:
    """A dotfiles repository at the home folder does not make everything under it one project."""
    folder, home = os.path.realpath(folder), os.path.realpath(home)
    while not is_inside(home, folder):
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return Project(folder, folder, marker)
        if os.path.isfile(marker):
            return _linked(folder, marker)
        parent = os.path.dirname(folder)
        if parent == folder:
            break
        folder = parent
    return None


def find_project(folder: str, home: str, start: str | None = None) -> Project | None:
    """The repository around `folder`; else the folder where the session started, unless that is too broad.

    A session does not leave its repository by going into another one inside it.
    """
    if repository := find_repository(folder, home):
        outer = find_repository(start, home) if start and start != folder else None
        if outer and outer.path != repository.path and is_inside(repository.checkout, outer.checkout):
            outer.nested = repository
            return outer
        return repository
    if start and start != folder:
        return find_project(start, home)
    path = os.path.realpath(folder)
    too_broad = is_inside(os.path.realpath(home), path) or path in ("/tmp", "/private/tmp")
    return None if too_broad or os.path.dirname(path) == path else Project(path)


def checkout_holding(path: str, project: Project, home: str) -> str:
    """The project's worktree that this file is in, which need not be the one that we are in."""
    found = find_repository(os.path.dirname(path), home) if os.path.isabs(path) and "\0" not in path else None
    return found.checkout if found and found.path == project.path else project.checkout


def is_inside(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _linked(checkout: str, marker: str) -> Project:
    """A worktree or a submodule: `.git` is a file that names the real folder."""
    git_folder = os.path.join(checkout, _text(marker).partition("gitdir:")[2].strip())
    common = _text(os.path.join(git_folder, "commondir")).strip()
    if not common:
        return Project(checkout, checkout, git_folder)
    git_folder = os.path.realpath(os.path.join(git_folder, common))
    is_bare = os.path.basename(git_folder) != ".git"
    return Project(git_folder if is_bare else os.path.dirname(git_folder), checkout, git_folder)


def _remotes(git_folder: str, path: str) -> list[str]:
    urls, section = [], ""
    for line in _text(os.path.join(git_folder, "config")).splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key
        elif key.lower() == "url" and section.startswith("[remote ") and value:
            urls.append(('"origin"' not in section, _repository_name(value.strip('"'), path)))
    return [name for _, name in sorted(urls)]


def _repository_name(url: str, path: str) -> str:
    """The same for every way to spell a remote, and free of credentials."""
    scheme, _, address = url.removeprefix("file://").rpartition("://")
    if not scheme:
        if address.find(":") < 2 or "/" in address.partition(":")[0]:
            return os.path.realpath(os.path.join(path, address))
        address = address.replace(":", "/", 1)
    host, _, rest = address.rpartition("@")[2].partition("/")
    return f"{host.partition(':')[0]}/{rest.strip('/').removesuffix('.git')}".lower()


def _text(path: str) -> str:
    try:
        return os.fsdecode(files.read(path))
    except (OSError, ValueError):
        return ""


def git(
    folder: str,
    *arguments: str,
    seconds: float = 5,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> bytes | None:
    """Returns what git printed about a user's repository, or None if it failed, was slow or is missing."""
    # A hook inherits variables such as GIT_DIR from whatever started the host.
    inherited = {name: value for name, value in os.environ.items() if name not in _GIT_LOCATION_VARIABLES}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", folder, *arguments],
            input=stdin,
            capture_output=True,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", **(env or {})},
            timeout=seconds,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout
