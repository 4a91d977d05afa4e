"""Reads a change from git: what is staged, or a range of commits with their messages."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..errors import InvalidInputError
from ..project import git
from ..text.display import quoted
from ..text.redact import redact

MAX_DIFF_BYTES = 200 << 20

_SECONDS = 300
_PIECE_CHARACTERS = 10_000
_LONGEST_LINE = 500
_LOG = ["log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %P%n%B"]
# Nothing in the repository or in the user's settings may change what is seen. Without `--text`, a pull
# request could hide its files by marking them as binary in .gitattributes.
_DIFF = """diff --raw -z --patch --unified=3 --find-renames -l0 --text --no-ext-diff --no-textconv --no-color
    --no-relative --submodule=short --ignore-submodules=none""".split()
_HUNK_HEADER = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")
_LINE_OF_BASE64 = re.compile(r"(?m)^([-+ ]\s*)[A-Za-z0-9+/=]{60,}$")
_SHALLOW = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


class Line:
    """Every hook imports this module, so it has no dataclass."""

    def __init__(self, sign: str, number: int, text: str) -> None:
        self.sign = sign  # "+", "-" or " "
        self.number = number  # In the new file. A removed line has the number of the one that follows it.
        self.text = text
        self.is_moved = False  # The change removes it in one place, and adds it in another.
        self.sources: Collection[str] = ()  # The files that it may have come from, if it changed files.

    @property
    def is_change(self) -> bool:
        return self.sign != " " and not self.is_moved


class File(NamedTuple):
    path: str
    old_path: str
    status: str  # git's letter: A, D, M, R, C or T.
    hunks: list[list[Line]]
    is_binary: bool = False
    blob: str = ""  # git's name for the new content.


class Message(NamedTuple):
    text: str
    commit: str = ""
    file: str | None = None  # Where it waits, before the commit is made.
    is_merge: bool = False


class Change(NamedTuple):
    base: str | None  # The commit that it is to be added to, which a new repository does not have.
    files: list[File] | None  # None if only a message is checked.
    messages: list[Message] | None = None


def staged(root: str) -> Change:
    files = _read_diff(root, "--cached")
    if merged := _commit(root, "MERGE_HEAD"):
        # What the other branch brings is not this commit's work.
        own = {file.path: file for file in _read_diff(root, "--cached", merged)}
        files = [_without_theirs(file, own[file.path]) for file in files if file.path in own]
    return Change(head(root), files)


def head(root: str) -> str | None:
    return _commit(root, "HEAD")


def between(root: str, revisions: str) -> Change:
    """Reads what HEAD adds to BASE, given `BASE...HEAD`, `BASE..HEAD` or `BASE`."""
    first, _, last = revisions.replace("...", "..", 1).partition("..")
    base = _known_commit(root, first or "HEAD")
    tip = _known_commit(root, last or "HEAD")
    fork = _output(root, "merge-base", base, tip)
    if not fork:
        advice = _advice(root, "Give a base that the branch started from.")
        raise InvalidInputError(f"The two ends of {quoted(revisions)} have no commit in common. {advice}")
    log = _required(root, *_LOG, f"{base}..{tip}", "--")
    messages = []
    for entry in filter(None, log.decode(errors="replace").split("\0")):
        commits, _, text = entry.partition("\n")
        messages.append(Message(text, commits.split()[0], is_merge=len(commits.split()) > 2))
    return Change(base, _read_diff(root, fork, tip), messages[::-1])


def pending_message(text: str, file: str) -> Message:
    """Reads the file that git hands a commit-msg hook, less the comments that git will drop."""
    text = re.split(r"(?m)^# -+ >8 -+$", text.replace("\r\n", "\n"))[0]
    text = re.sub(r"(?m)^#(?:[ \t].*)?$", "", text)
    return Message(text, file=file, is_merge=text.startswith(("Merge branch ", "Merge remote-tracking ")))


def file_at(root: str, commit: str, name: str) -> bytes | None:
    """Returns None if the commit has no such file."""
    if not _required(root, "ls-tree", "--full-tree", commit, "--", name):
        return None
    return _required(root, "cat-file", "blob", f"{commit}:{name}")


def as_added(root: str, file: File) -> File:
    """Returns a renamed file with all its lines as new."""
    text = _required(root, "cat-file", "blob", file.blob).decode(errors="replace").removesuffix("\n")
    return _with_patch(file, "@@ -0 +1\n+" + text.replace("\n", "\n+"))


def pieces(files: Iterable[File]) -> Iterator[list[File]]:
    """Cuts what is new into pieces that each fit one question to a model. Each file in one has one hunk."""
    piece: list[File] = []
    size = 0
    for file in files:
        hunks = [hunk for hunk in file.hunks if any(line.is_change for line in hunk)]
        if file.status in "AD" and not file.hunks:  # It is empty, or binary.
            hunks = [[Line(" ", 1, "")]]
        for hunk in hunks:
            for line in hunk:
                if size > _PIECE_CHARACTERS:
                    yield piece
                    piece = []
                    size = 0
                if not piece or line is hunk[0]:
                    piece.append(file._replace(hunks=[[]]))
                    size += len(as_text(piece[-1:]))
                piece[-1].hunks[0].append(line)
                size += min(len(line.text), _LONGEST_LINE) + 2
    if piece:
        yield piece


def as_text(files: Iterable[File]) -> str:
    """Returns a unified diff for a model."""
    lines = []
    for file in files:
        lines.append(heading_of(file))
        lines += [line for hunk in file.hunks for line in lines_of(hunk)]
    return "\n".join(lines)


def heading_of(file: File) -> str:
    old = "/dev/null" if file.status == "A" else f"a/{file.old_path}"
    new = "/dev/null" if file.status == "D" else f"b/{file.path}"
    return f"--- {old}\n+++ {new}"


def lines_of(hunk: Iterable[Line]) -> list[str]:
    """A moved line stands unchanged in its new place. Lines are redacted together, as a key spans many."""
    kept = (line for line in hunk if line.is_change or line.sign != "-")
    text = "\n".join((line.sign if line.is_change else " ") + line.text[: 4 * _LONGEST_LINE] for line in kept)
    # A hunk may also begin in the middle of a key.
    text = _LINE_OF_BASE64.sub(r"\1…", redact(text))
    return [line[: _LONGEST_LINE + 1] for line in text.split("\n")]


def _known_commit(root: str, name: str) -> str:
    if commit := _commit(root, name):
        return commit
    advice = _advice(root, "Fetch it, or give a range such as origin/main...HEAD.")
    raise InvalidInputError(f"git knows no commit {quoted(name)} here. {advice}")


def _commit(root: str, name: str) -> str | None:
    return _output(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}") or None


def _advice(root: str, otherwise: str) -> str:
    return _SHALLOW if _output(root, "rev-parse", "--is-shallow-repository") == "true" else otherwise


def _output(root: str, *arguments: str) -> str:
    return (git(root, *arguments, seconds=_SECONDS) or b"").decode(errors="replace").strip()


def _required(root: str, *arguments: str) -> bytes:
    # A clone without blobs must fetch them, and `git commit -a` shows its hooks an index of its own.
    env = {"GIT_NO_LAZY_FETCH": "0"}
    if index := os.environ.get("GIT_INDEX_FILE"):
        env["GIT_INDEX_FILE"] = index
    printed = git(root, *arguments, seconds=_SECONDS, env=env)
    if printed is None:
        raise InvalidInputError(f"`git {arguments[0]}` failed in {root}. Run `git status` there to see why.")
    return printed


def _read_diff(root: str, *revisions: str) -> list[File]:
    """The names come from git's raw listing, which quotes nothing. The patches follow in the same order."""
    printed = _required(root, *_DIFF, *revisions, "--")
    if len(printed) > MAX_DIFF_BYTES:
        raise InvalidInputError(f"The change is larger than {MAX_DIFF_BYTES >> 20} MB. Check fewer commits.")
    listing, _, patches = printed.decode(errors="replace").partition("\0\0")
    files = []
    sections = iter(re.split(r"(?m)^diff --git .*\n", patches)[1:])
    for file in _listed_files(listing):
        # A file that became a link, or the reverse, has one patch for its removal and one for its addition.
        patch = next(sections, "") + (next(sections, "") if file.status == "T" else "")
        files.append(_with_patch(file, patch))
    mark_moves(files)
    return files


def _with_patch(file: File, patch: str) -> File:
    return file._replace(is_binary=True) if "\0" in patch else file._replace(hunks=hunks_of(patch))


def _listed_files(listing: str) -> Iterator[File]:
    fields = iter(listing.split("\0"))
    for modes in filter(None, fields):
        status = modes.split()[-1][0]
        old_path = next(fields)
        if status == "U":
            raise InvalidInputError(f"{quoted(old_path)} has a merge conflict. Resolve it, and check again.")
        yield File(next(fields) if status in "RC" else old_path, old_path, status, [], blob=modes.split()[-2])


def hunks_of(patch: str) -> list[list[Line]]:
    hunks: list[list[Line]] = []
    number = 0
    is_in_hunk = False
    for text in patch.removesuffix("\n").split("\n"):
        sign = text[:1] or " "
        if sign == "@" and (header := _HUNK_HEADER.match(text)):
            hunks.append([])
            number = max(int(header[1]), 1)
            is_in_hunk = True
        elif is_in_hunk and sign in "+- ":
            hunks[-1].append(Line(sign, number, text[1:].removesuffix("\r").removeprefix("\ufeff")))
            number += 0 if sign == "-" else 1
        elif sign != "\\":  # Which begins "No newline at end of file".
            is_in_hunk = False
    return hunks


def mark_moves(files: list[File]) -> None:
    """Pairs each added line with a removed one of the same text: in its hunk, in its file, or anywhere."""
    for file in files:
        for hunk in file.hunks:
            _pair(hunk)
        _pair(line for hunk in file.hunks for line in hunk)
    left = [(file, line) for file in files for hunk in file.hunks for line in hunk if line.is_change]
    _pair(line for _, line in left)
    sources: dict[str, set[str]] = {}
    for file, line in (pair for pair in left if pair[1].is_moved):
        if line.sign == "-":
            sources.setdefault(line.text.strip(), set()).add(file.old_path)
        else:
            line.sources = sources.setdefault(line.text.strip(), set())


def _pair(lines: Iterable[Line]) -> None:
    changes = [line for line in lines if line.is_change]
    added = Counter(line.text.strip() for line in changes if line.sign == "+")
    removed = Counter(line.text.strip() for line in changes if line.sign == "-")
    unpaired = {"+": added & removed, "-": added & removed}
    for line in changes:
        if unpaired[line.sign][line.text.strip()] > 0:
            unpaired[line.sign][line.text.strip()] -= 1
            line.is_moved = True


def _without_theirs(ours: File, against_theirs: File) -> File:
    """In a merge, a line is new only if neither parent has it."""
    new = {line.number for hunk in against_theirs.hunks for line in hunk if line.sign == "+"}
    for hunk in ours.hunks:
        for line in hunk:
            if line.sign == "+" and line.number not in new:
                line.is_moved = True
                line.sources = ()
    return ours
