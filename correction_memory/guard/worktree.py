"""What has changed on disk. git is only read, and where it fails or is slow, the answer is that nothing has.

A snapshot holds a checksum of each line and never the line, since a file may hold secrets.
"""

from __future__ import annotations

import os
import stat
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..project import git
from ..text.files import read
from .globs import absolute

ABSENT = ""  # The fingerprint of a file that does not exist.
LOST_LINE = "(a line that was never committed)"

GIT_SECONDS = 2
_LARGEST_MEGABYTES = 1
_MOST_FILES_READ = 200
_MOST_COMMITS = 50
_STATUS = """--literal-pathspecs status --porcelain=v2 -z --branch --no-ahead-behind --no-renames
    --untracked-files=all --ignore-submodules --""".split()
_LOG = "log -z --format= --name-only --no-renames --no-show-signature --root".split()
_STAMP = "stamp "
_PAUSE_SECONDS = 30

_slow_until: dict[str, float] = {}
_is_ignored: dict[tuple[str, str], bool] = {}  # A replay asks about the same files in every session.


class Snapshot(NamedTuple):
    """`files` has the state of each file that differs from `head`, which is None if git did not answer.

    With `folders`, git is asked only about those.
    """

    root: str
    head: str | None
    files: dict[str, str]
    folders: Sequence[str] = ()


class FileChange(NamedTuple):
    """`old` and `new` are the file's text, or None where it does not exist. The others are fingerprints."""

    path: str
    old: str | None
    new: str | None
    before: str
    after: str


def fingerprint(path: str) -> str:
    return _fingerprint(_state(path))


def fingerprint_of_text(text: str) -> str:
    return _fingerprint(_checksums(text.encode(errors="replace")))


def read_text(path: str) -> str | None:
    """Returns None if there is no such file, and no text for a large or binary one."""
    return _text(_read(path)) if os.path.lexists(path) else None


def is_tracked(root: str, path: str) -> bool | None:
    """Whether git tracks the file, or one in the folder. Returns None if git cannot say."""
    listed = ask_git(root, "--literal-pathspecs", "ls-files", "--", path)
    return None if listed is None else bool(listed)


def tracked(root: str, files: Sequence[str]) -> list[str]:
    listed = {f"{root}/{name}" for name in _listed(root, "ls-files", "-z")}
    return [path for path in files if path in listed]


def uncommitted(root: str, added: Sequence[str]) -> list[str] | None:
    """Returns the tracked files that have changed, and the new ones in `added`; None if git cannot say."""
    changed = ask_git(root, "diff", "-z", "--name-only", "--no-renames", "HEAD")
    new = ask_git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *added) if added else ""
    if changed is None or new is None:
        return None
    return [f"{root}/{name}" for name in (changed + new).split("\0") if name]


def unpushed(root: str) -> list[str] | None:
    """Returns the files of the commits that are checked out, and that no remote has."""
    names = ask_git(root, *_LOG, "HEAD", "--not", "--remotes", "--")
    return None if names is None else [f"{root}/{name}" for name in set(names.split("\0")) if name]


def not_ignored(root: str, files: Sequence[str]) -> list[str]:
    if unknown := [path for path in files if (root, path) not in _is_ignored]:
        ignored = set(_listed(root, "check-ignore", "-z", "--stdin", stdin="\0".join(unknown)))
        _is_ignored.update({(root, path): path in ignored for path in unknown})
    return [path for path in files if not _is_ignored[root, path]]


def take_snapshot(root: str, named: Iterable[str] = (), folders: Sequence[str] = ()) -> Snapshot:
    """`named` are files to follow even if git ignores them, or does not answer."""
    head, dirty = _status(root, folders)
    return Snapshot(root, head, states_of([*named, *dirty]), folders)


def states_of(files: Sequence[str]) -> dict[str, str]:
    return {
        path: _state(path) if at < _MOST_FILES_READ else _stamp(path)
        for at, path in enumerate(dict.fromkeys(files))
    }


def changes_since(snapshot: Snapshot) -> Iterator[FileChange]:
    """The net changes, with those that were committed and without those of a checkout or a pull."""
    root, old_head, states, folders = snapshot
    head, dirty = (None, []) if old_head is None else _status(root, folders)
    bases = _committed(root, old_head or "") if head and head != old_head else {}
    files = dict.fromkeys([*states, *bases, *dirty])
    changed = _some_of_each_kind([path for path in files if _has_changed(path, states.get(path))], root)
    commits = {path: bases.get(path, "HEAD") for path in changed}
    committed = _contents(root, commits) if head and commits else {}
    if committed is None:
        return
    changes = (_change(path, states.get(path), committed.get(path)) for path in changed)
    yield from (change for change in changes if change.before != change.after)


def _has_changed(path: str, state: str | None) -> bool:
    return state is None or state != (_stamp(path) if state.startswith(_STAMP) else _state(path))


def _some_of_each_kind(files: Sequence[str], root: str) -> list[str]:
    """Of too many files to read, keeps the first of each folder and type, then the second, and so on."""
    counts: Counter[tuple[str, ...]] = Counter()
    ranks = {}
    for path in files:
        kind = (*os.path.dirname(path).removeprefix(root).split("/")[:3], os.path.splitext(path)[1])
        counts[kind] += 1
        ranks[path] = counts[kind]
    return sorted(sorted(files, key=ranks.__getitem__)[:_MOST_FILES_READ])


def _change(path: str, state: str | None, committed: bytes | None) -> FileChange:
    old = None if committed is None else _text(committed)
    new = read_text(path)
    if state is None:
        state = ABSENT if committed is None else _checksums(committed)
    elif state == ABSENT:
        old = None
    elif not state.startswith(_STAMP):
        known = {_checksums(line.encode()): line for line in f"{old or ''}\n{new or ''}".split("\n")}
        old = "\n".join(known.get(checksum, LOST_LINE) for checksum in state.split())
    return FileChange(path, old, new, _fingerprint(state), fingerprint(path))


def _status(root: str, folders: Sequence[str]) -> tuple[str | None, list[str]]:
    """The commit that is checked out, and the files that differ from it."""
    head = None
    files = []
    fields_before_path = {"1": 8, "u": 10, "?": 1}
    for line in _listed(root, *_STATUS, *folders):
        if line.startswith("# branch.oid "):
            head = line.split()[-1]
        elif count := fields_before_path.get(line[:1]):
            files.append(absolute(f"./{line.split(' ', count)[-1]}", root))
    return head, files


def _committed(root: str, since: str) -> dict[str, str]:
    """The files in commits that were made here since that one, each with the commit before its first."""
    log = _listed(root, "log", "-z", "-g", f"-{_MOST_COMMITS}", "--no-show-signature", "--format=%H %gs")
    moves = [line.partition(" ")[::2] for line in log]
    bases = {}
    for (commit, action), (base, _) in zip(moves, [*moves[1:], ("", "")]):
        if commit == since:
            break
        if action.startswith(("commit:", "commit (amend)", "commit (initial)", "am:")):
            trees = [base, commit] if base else ["--root", commit]
            for name in _listed(root, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", *trees):
                bases[absolute(f"./{name}", root)] = base or "0" * len(commit)
    return bases


def _contents(root: str, commits: dict[str, str]) -> dict[str, bytes] | None:
    """Each file as its commit has it, if it does. Returns None if git does not answer."""
    inside = [path for path in commits if path.startswith(f"{root}/") and "\n" not in path]
    wanted = "".join(f"{commits[path]}:{path[len(root) + 1 :]}\n" for path in inside)
    if (answer := _git(root, "cat-file", "--batch", stdin=wanted)) is None:
        return None
    contents = {}
    start = 0
    for path in inside:
        end = answer.index(b"\n", start)
        size = answer[start:end].rpartition(b" ")[2]
        start = end + 1
        if size.isdigit():
            contents[path] = answer[start : start + int(size)]
            start += int(size) + 1
    return contents


def ask_git(root: str, *arguments: str, stdin: str = "") -> str | None:
    answer = _git(root, *arguments, stdin=stdin)
    return None if answer is None else os.fsdecode(answer)


def _listed(root: str, *arguments: str, stdin: str = "") -> list[str]:
    return list(filter(None, (ask_git(root, *arguments, stdin=stdin) or "").split("\0")))


def _git(root: str, *arguments: str, stdin: str = "") -> bytes | None:
    """A git that has timed out is left alone for a while, since a hook may have many questions for it."""
    started = time.monotonic()
    if not os.path.exists(os.path.join(root, ".git")) or started < _slow_until.get(root, started):
        return None
    answer = git(root, *arguments, stdin=os.fsencode(stdin), seconds=GIT_SECONDS)
    if time.monotonic() - started >= GIT_SECONDS:
        _slow_until[root] = started + _PAUSE_SECONDS
    return answer


def _state(path: str) -> str:
    content = _read(path)
    return _stamp(path) if content is None else _checksums(content)


def _stamp(path: str) -> str:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return ABSENT
    return _STAMP if stat.S_ISDIR(status.st_mode) else f"{_STAMP}{status.st_size} {status.st_mtime_ns}"


def _read(path: str) -> bytes | None:
    with suppress(OSError):
        if os.path.isfile(path):  # Opening a pipe would hang.
            return read(path, _LARGEST_MEGABYTES)
    return None


def _text(content: bytes | None) -> str:
    if content is None or b"\0" in content or len(content) > _LARGEST_MEGABYTES << 20:
        return ""
    return content.decode(errors="replace").replace("\r\n", "\n")


def _checksums(content: bytes) -> str:
    return " ".join([f"{zlib.crc32(line):x}" for line in content.replace(b"\r\n", b"\n").split(b"\n")])


def _fingerprint(state: str) -> str:
    return state and f"{zlib.crc32(state.encode()):x}-{len(state):x}"
