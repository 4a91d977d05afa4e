"""A git remote as the transport: one file on a branch of its own."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from ..errors import CorrectionMemoryError, InvalidInputError
from ..programs import run_alone
from ..text.redact import redact

BRANCH = "correction-memory"

_REF = f"refs/heads/{BRANCH}"
_TIMEOUT_SECONDS = 60
_SHA256_DIGITS = 64
_PUSH_FLAGS = ("--no-verify", "--no-signed", "--recurse-submodules=no", "--no-follow-tags")
_REFUSED = "the server refused the push"
# Set when we are run from a git hook, where they point at the user's own repository.
_REPOSITORY_VARIABLES = frozenset(
    """GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
    GIT_COMMON_DIR GIT_NAMESPACE GIT_SHALLOW_FILE GIT_QUARANTINE_PATH""".split()
)
_OWN_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "correction-memory"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "correction-memory@localhost"),
}


class GitError(CorrectionMemoryError):
    """The remote could not be read or written."""


def address_of(remote: str, folder: str) -> str:
    """Returns a URL as it is, and a path made absolute from `folder`."""
    remote = remote.strip()
    if not remote or remote.startswith("-") or not remote.isprintable():
        raise InvalidInputError(f"{remote[:80]!r} is no git remote; give a URL or the path of a repository.")
    is_url = re.match(r"[^/\\]{2,}:", remote)
    return remote if is_url else os.path.abspath(os.path.join(folder, os.path.expanduser(remote)))


def shown(text: str) -> str:
    """Removes the credentials that a URL may hold."""
    return redact(re.sub(r"(?<=://)[^/\s]*@", "", text))


class Remote:
    """Works in a bare repository at `folder`, which only ever holds the branch's latest commit."""

    def __init__(self, address: str, folder: str, file_name: str, timeout: float = _TIMEOUT_SECONDS) -> None:
        self._address = address
        self._folder = folder
        self._file_name = os.fsencode(file_name)
        self._timeout = timeout
        self._tip = ""
        self._other_files: list[bytes] = []
        self._start("sha1")

    def _start(self, hashes: str) -> None:
        """Makes an empty repository. It must use the same hashes as the remote."""
        self._hashes = hashes
        shutil.rmtree(self._folder, ignore_errors=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        self._git("init", "--bare", "--template=")

    def fetch(self) -> bytes:
        """Returns the file, which is empty until the first push."""
        self._tip = ""
        self._other_files = []
        data = b""
        if tip := self._remote_tip():
            if len(tip) == _SHA256_DIGITS and self._hashes != "sha256":
                self._start("sha256")
            self._git("fetch", "--depth=1", "--no-tags", self._address, f"+{_REF}:{_REF}")
            self._tip = self._line("rev-parse", _REF)
            for row in filter(None, self._git("ls-tree", "-z", self._tip).split(b"\0")):
                details, _, name = row.partition(b"\t")
                if name == self._file_name:
                    data = self._git("cat-file", "blob", details.split()[2].decode())
                else:
                    self._other_files.append(row)
        return data

    def push(self, data: bytes, *, drops_history: bool = False) -> None:
        """Commits on top of what was fetched, or in its place. Raises GitError if the branch has moved on."""
        blob = self._line("hash-object", "-w", "--stdin", feed=data)
        rows = [*self._other_files, f"100644 blob {blob}\t".encode() + self._file_name]
        tree = self._line("mktree", "-z", feed=b"".join(row + b"\0" for row in rows))
        parent = ["-p", self._tip] if self._tip and not drops_history else []
        lease = [f"--force-with-lease={_REF}:{self._tip}"] if drops_history else []
        commit = self._line("commit-tree", "--no-gpg-sign", *parent, "-m", "Sync rules", tree)
        try:
            self._git("push", *_PUSH_FLAGS, *lease, self._address, f"{commit}:{_REF}")
        except GitError as error:
            # Only a push shows which hashes an empty remote uses.
            if "hash algorithm" not in str(error) or self._hashes == "sha256":
                raise
            self._start("sha256")
            self.push(data)
            return
        # A push can succeed at another address, or do nothing, on the word of the user's git settings.
        if self._remote_tip() == self._tip:
            raise self._failure("git reported a push, but the branch has not changed")

    def has_moved(self) -> bool:
        return self._remote_tip() != self._tip

    def _remote_tip(self) -> str:
        rows = (row.split("\t") for row in self._line("ls-remote", self._address, _REF).splitlines())
        return next((row[0] for row in rows if row[-1] == _REF), "")

    def _line(self, *arguments: str, feed: bytes = b"") -> str:
        return self._git(*arguments, feed=feed).decode("utf-8", "replace").strip()

    def _git(self, *arguments: str, feed: bytes = b"") -> bytes:
        environ = {key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES}
        environ |= {**_OWN_VARIABLES, "GIT_DIR": self._folder, "GIT_DEFAULT_HASH": self._hashes}
        command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
        try:
            done = run_alone(command, self._folder, environ, feed, self._timeout)
        except FileNotFoundError:
            raise GitError("Sync needs git, which is not on PATH; install it.") from None
        except subprocess.TimeoutExpired:
            raise self._failure(f"no answer in {self._timeout:g} seconds") from None
        if done.returncode:
            raise self._failure(_cause(done.stderr.decode("utf-8", "replace")))
        return done.stdout

    def _failure(self, cause: str) -> GitError:
        message = f"Cannot sync with {self._address} ({cause})"
        if "No space left" in cause:
            cure = "free some disk space"
        elif "dubious ownership" in cause or "unsafe repository" in cause:
            cure = "it belongs to another user, so add its path to `safe.directory` in your git settings"
        elif cause.startswith("git reported"):
            cure = "look for `pushInsteadOf` in your git settings"
        elif cause.startswith(_REFUSED):
            cure = f"allow pushes to the branch {BRANCH} there, or use another repository"
        else:
            cure = "check that git can push there without asking for a password"
        return GitError(f"{shown(message)}; {cure}.")


def _cause(errors: str) -> str:
    lines = [line.strip() for line in errors.splitlines() if line.strip()]
    if refusal := re.search(r"\[remote rejected\].*\((.*)\)", errors):
        said = [line[7:].strip() for line in lines if line.startswith("remote:") and line[7:].strip()]
        return f"{_REFUSED}: {'; '.join([*said[:2], refusal[1]])}"[:300]
    telling = [line for line in lines if not line.lower().startswith(("warning:", "hint:", "to "))]
    return (telling or ["git failed"])[0].removeprefix("fatal: ").rstrip(".")[:200]
