"""Which project a folder belongs to. Every hook needs this, so it reads git's files and seldom starts git."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from glob import glob

from .text import files

_GIT_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_OTHER_ADDRESSES = (
    (r"%20", " "),
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),  # A repository that has its project's name.
    (r"/_git/", "/"),
    (r"^(?:ssh|altssh|www)\.(?=[^/]+\.)", ""),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket Data Center, over HTTPS.
)


class Project:
    """`path` is shared by a repository's worktrees; `checkout` is the one that we are in."""

    def __init__(self, path: str, checkout: str | None = None, git_folder: str | None = None) -> None:
        self.path = path
        self.checkout = checkout or path
        self.git_folder = git_folder
        self.nested: Project | None = None  # A submodule or other repository inside it, where we are now.
        self._verdicts: dict[tuple[str | None, str | None], bool] = {}

    @cached_property
    def remotes(self) -> list[str]:
        """Returns the names of its remotes, origin first."""
        if not self.git_folder:
            return []
        return [self._usual(repository_name(url, self.path)) for url in _remote_urls(self.git_folder)]

    @property
    def repository(self) -> str | None:
        """Returns the name by which the project is known on other machines."""
        return self.remotes[0] if self.remotes else None

    def default_refs(self) -> list[tuple[str, str]]:
        """Returns origin's ref and the local one for each likely default branch, the likeliest first."""
        head = _text(os.path.join(self.git_folder or "", "refs", "remotes", "origin", "HEAD"))
        names = [*head.partition("refs/remotes/origin/")[2].split(), "main", "master", "trunk", "develop"]
        return [(f"refs/remotes/origin/{name}", f"refs/heads/{name}") for name in names]

    def matches(self, project: str | None, repository: str | None) -> bool:
        """Tells whether a record with this path and remote belongs here."""
        if self.nested and self.nested.matches(project, repository):
            return True
        if (project, repository) not in self._verdicts:
            self._verdicts[project, repository] = self._matches(project, repository)
        return self._verdicts[project, repository]

    def _matches(self, project: str | None, repository: str | None) -> bool:
        if project == self.path:
            return not (repository and self.remotes) or any(same_name(repository, r) for r in self.remotes)
        if repository == self.path or project in self.remotes:
            return True
        if not self.git_folder:
            return bool(project and is_inside(self.path, project))
        if repository and self.remotes and self._usual(repository) in self.remotes:
            return True
        return bool(project and self._shares_git_folder(project))

    def _shares_git_folder(self, path: str) -> bool:
        """Compares git folders, since one that is kept apart does not say where its main checkout is."""
        if self.git_folder == os.path.join(self.path, ".git"):
            return False
        marker = os.path.join(path, ".git")
        theirs = _linked(path, marker).git_folder if os.path.isfile(marker) else path
        return theirs == self.git_folder

    def _usual(self, name: str) -> str:
        host, slash, rest = name.partition("/")
        return usual_name(_ssh_host(host, self._ssh_aliases) + slash + rest)

    @cached_property
    def _ssh_aliases(self) -> list[tuple[str, str]]:
        return _read_ssh_aliases(os.path.expanduser("~/.ssh/config"))


def same_project(here: Project | None, there: Project | None) -> bool:
    """Tells whose words a model may see. Unlike a rule's scope, this goes by no other remote or folder."""
    if not here or not there:
        return here is there
    return here.path == there.path or (bool(here.repository) and here.repository == there.repository)


def usual_name(name: str) -> str:
    """Returns one name for the several addresses at which a hosting service offers a repository."""
    if not name.partition("/")[0] or os.path.isabs(name):
        return name
    for address, usual in _OTHER_ADDRESSES:
        name = re.sub(address, usual, name)
    return name


def same_name(repository: str, other: str) -> bool:
    """Compares two remotes seen at one path. A fork or a move keeps the name; another project does not."""
    return repository.rpartition("/")[2] == other.rpartition("/")[2]


def find_repository(folder: str, home: str) -> Project | None:
    """Finds the repository around a folder. A dotfiles repository at the home folder does not count."""
    for candidate in folders_below_home(folder, home):
        marker = os.path.join(candidate, ".git")
        if os.path.isdir(marker):
            return Project(candidate, candidate, marker)
        if os.path.isfile(marker):
            return _linked(candidate, marker)
    return None


def folders_below_home(folder: str, home: str) -> list[str]:
    """Lists the real folder and those above it, but for the home and any that hold the home."""
    home = os.path.realpath(home)
    return [each for each in folders_up_from(files.real_path(folder)) if not is_inside(home, each)]


def folders_up_from(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def find_project(folder: str, home: str, start: str | None = None) -> Project | None:
    """Finds the repository around `folder`, or else takes the session's first folder if it is not too broad.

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
    path = files.real_path(folder)
    too_broad = is_inside(os.path.realpath(home), path) or path in ("/tmp", "/private/tmp")
    return None if too_broad or os.path.dirname(path) == path else Project(path)


def is_inside(path: str, folder: str) -> bool:
    path = os.path.normcase(path)
    folder = os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _linked(checkout: str, marker: str) -> Project:
    """Reads a worktree or a submodule, where `.git` is a file that names the real folder."""
    git_folder = os.path.join(checkout, _text(marker).partition("gitdir:")[2].strip())
    common = _text(os.path.join(git_folder, "commondir")).strip()
    if not common:
        return Project(checkout, checkout, os.path.realpath(git_folder))
    git_folder = os.path.realpath(os.path.join(git_folder, common))
    is_bare = os.path.basename(git_folder) != ".git"
    return Project(git_folder if is_bare else os.path.dirname(git_folder), checkout, git_folder)


def _remote_urls(git_folder: str) -> list[str]:
    """Returns the URLs, origin's first. git is started only if some `insteadOf` may rewrite them."""
    config = _text(os.path.join(git_folder, "config"))
    urls = []
    section = ""
    for line in config.splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key
        elif key.lower() == "url" and section.startswith("[remote ") and value:
            urls.append(('"origin"' not in section, value.strip('"')))
    written = [url for _, url in sorted(urls)]
    if not written or "insteadof" not in _with_users_config(config).lower():
        return written
    rewritten = []
    for url in written:
        answer = os.fsdecode(
            git(git_folder, "--git-dir=.", "ls-remote", "--get-url", "--", url) or b""
        ).strip()
        # A mirror on this disk is no name for other machines to go by.
        is_local = not answer or os.path.isabs(answer.removeprefix("file://"))
        rewritten += [url, answer or url] if is_local else [answer, url]
    return rewritten


def _with_users_config(config: str) -> str:
    home = os.path.expanduser("~")
    xdg = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    paths = [
        os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        f"{xdg}/git/config",
        "/etc/gitconfig",
    ]
    texts = [config]
    for path in paths:
        texts.append(_text(path))
        for included in re.findall(r'(?im)^\s*path\s*=\s*"?([^"\r\n]+)', texts[-1]):
            texts.append(_text(os.path.join(os.path.dirname(path), os.path.expanduser(included.strip()))))
    return "\n".join(texts)


def _read_ssh_aliases(path: str, depth: int = 3) -> list[tuple[str, str]]:
    """Returns each `Host` pattern with its `HostName`. `ssh -G` would run the file's `Match exec` lines."""
    aliases = []
    patterns: list[str] = []
    for keyword, value in re.findall(
        r"(?im)^\s*(host|match|hostname|include)[ \t=]+([^#\r\n]+)", _text(path)
    ):
        words = value.replace('"', "").split()
        if keyword.lower() == "hostname":
            aliases += [(pattern.lower(), name.lower()) for pattern in patterns for name in words[:1]]
        elif keyword.lower() != "include":
            patterns = words if keyword.lower() == "host" else []
        elif depth:
            for word in words:
                for included in sorted(
                    glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(word)))
                ):
                    aliases += _read_ssh_aliases(included, depth - 1)
    return aliases


def _ssh_host(host: str, aliases: list[tuple[str, str]]) -> str:
    name = next((name for pattern, name in aliases if host and fnmatchcase(host, pattern)), host)
    is_number = name.replace(".", "").isdigit()  # It may differ from one network to the next.
    return host if is_number else name.replace("%h", host)


def repository_name(url: str, path: str) -> str:
    """Returns a name that is the same for every spelling of a remote, and has no credentials."""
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
    import subprocess  # Every hook imports this module, and few run git.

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
