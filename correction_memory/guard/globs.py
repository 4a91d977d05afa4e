"""Paths, in one spelling, and the globs that guards match them against.

A path is absolute, with forward slashes; a Windows path is known by its drive. As in .gitignore, a glob
with a slash before its end starts at the project root, one without matches at any depth, and a match on a
folder covers all that is in it. `{a,b}`, `~` and absolute globs also work.
"""

from __future__ import annotations

import os
import posixpath
import sys
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile

from ..project import folders_up_from
from .call import BrokenGuard

MAX_ALTERNATIVES = 64


def is_windows(path: str) -> bool:
    return (path[1:2] == ":" and path[:1].isalpha() and path[2:3] in "\\/") or path.startswith(("\\\\", "//"))


def absolute(path: str, cwd: str) -> str:
    """Resolves `~`, `.` and `..` against `cwd`, or against this process's folder if that is empty."""
    path = path.replace("\0", "")
    if path.startswith("~") and path[1:2] in "\\/":
        path = os.path.expanduser("~") + path[1:]
    if is_windows(cwd) and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in "/":
        path = f"{path[1]}:/{path[3:]}"  # Git Bash writes C:\ as /c/.
    if not is_windows(path) and not path.startswith("/"):
        folder = absolute(cwd, "") if cwd else os.getcwd()
        path = f"{folder.rstrip('/')}/{path}"
    if is_windows(path):
        path = path.replace("\\", "/").removeprefix("//?/")
    normal = posixpath.normpath(path)
    return f"{normal}/" if is_windows(normal) and len(normal) == 2 else normal


@lru_cache(maxsize=4096)
def spellings(path: str) -> frozenset[str]:
    """Returns an absolute path as given, and with its symbolic links followed."""
    if is_windows(path) == (os.name == "nt"):
        with suppress(OSError, ValueError):
            return frozenset([path, absolute(os.path.realpath(path), "")])
    return frozenset([path])


def folder_holding(folder: str, *names: str) -> str:
    """Returns the nearest folder, from this one upwards, that has one of the names in it, or ""."""
    paths = ((each, os.path.join(each, name)) for each in folders_up_from(folder) for name in names)
    return next((each for each, path in paths if os.path.exists(path)), "")


def names_below(folder: str, path: str) -> list[str] | None:
    """Returns the names that lead from `folder` to `path`, or None if the path lies elsewhere."""
    ignores_case = _ignores_case(folder)
    folder = _comparable(folder, ignores_case)
    path = _comparable(path, ignores_case)
    if path == folder:
        return []
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :].split("/") if path.startswith(prefix) else None


def _ignores_case(path: str) -> bool:
    return is_windows(path) or sys.platform == "darwin"


def _comparable(name: str, ignores_case: bool) -> str:
    """macOS hands out an accent as a character of its own, where people type one with its letter."""
    name = unicodedata.normalize("NFC", name)
    return name.lower() if ignores_case else name


def alternatives(glob: str) -> list[str]:
    """Returns the globs that `glob` stands for once its braces are expanded."""
    if glob.startswith("!"):
        raise BrokenGuard(f"the path {glob!r} is negated; name the paths to protect instead")
    pending = [glob.strip().replace("\\", "/")]
    expanded = []
    while pending:
        current = pending.pop()
        head, closer, tail = current.partition("}")
        head, opener, choices = head.rpartition("{")
        if opener and closer:
            pending += [head + choice + tail for choice in choices.split(",")]
        else:
            expanded.append(current)
        if len(pending) + len(expanded) > MAX_ALTERNATIVES:
            raise BrokenGuard(f"the path {glob!r} has more than {MAX_ALTERNATIVES} alternatives; split it up")
    return expanded


def name_matches(name: str, glob: str) -> bool:
    choices = alternatives(glob) if "{" in glob else [glob]
    return any(_name_matches(name, choice) for choice in choices)


def _name_matches(name: str, glob: str) -> bool:
    # Equality comes first, for folders that really have brackets in their names, like app/[id].
    return name == glob or (_has_wildcard(glob) and fnmatchcase(name, glob))


def _has_wildcard(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name


@lru_cache(maxsize=4096)
def glob_matches(glob: str, root: str, path: str) -> bool:
    for folder, pattern in _anchors(glob, root):
        names = names_below(folder, path)
        if names is not None and _leads_to(pattern, names):
            return True
    return False


def glob_lies_within(glob: str, root: str, folder: str) -> bool:
    """Tells whether removing `folder` would take the whole guarded place with it."""
    return any(
        names_below(folder, guarded) is not None and os.path.lexists(guarded) and pattern[:1] != ["**"]
        for guarded, pattern in _anchors(glob, root)
    )


def glob_surrounds(glob: str, root: str) -> bool:
    """Tells whether the glob starts above the root, and takes in all of it."""
    return any(
        (names := names_below(top, root)) and _leads_to(rest, names) for top, rest in _anchors(glob, root)
    )


def starts_of(glob: str, root: str) -> list[str]:
    """Returns the places outside which the glob matches nothing."""
    return [folder for folder, _ in _anchors(glob, root)]


def glob_may_reach(glob: str, root: str, folder: str) -> bool:
    """Tells whether something in `folder` could match."""
    for start, pattern in _anchors(glob, root):
        if names_below(folder, start) is not None:
            return True
        names = names_below(start, folder)
        if names and _leads_to(list(takewhile(lambda part: part != "**", pattern[: len(names)])), names):
            return True
    return False


def names_meet(first: str, second: str) -> bool:
    """Tells whether the file names of one glob are among the other's, as `*.test.ts` is among `*.ts`."""
    ours = [glob.rpartition("/")[2] or "*" for glob in alternatives(first)]
    theirs = [glob.rpartition("/")[2] or "*" for glob in alternatives(second)]
    return any(_name_matches(a, b) or _name_matches(b, a) for a in ours for b in theirs)


@lru_cache(maxsize=4096)
def _anchors(glob: str, root: str) -> list[tuple[str, list[str]]]:
    """Returns each literal folder that the glob starts in, with the pattern for what lies below it."""
    return [
        (spelling, [_comparable(part, _ignores_case(folder)) for part in pattern])
        for alternative in alternatives(glob)
        for folder, pattern in _anchor(alternative, absolute(root, ""))
        for spelling in spellings(folder)
    ]


def _anchor(glob: str, root: str) -> list[tuple[str, list[str]]]:
    names = glob.rstrip("/").split("/")
    below = ["*"] if glob.endswith("/") else []
    if len(names) == 1 and names[0] not in ("", ".", "..", "~") and not is_windows(glob):
        return [(root, ["**", *names, *below])]
    literal = next((index for index, name in enumerate(names) if _has_wildcard(name)), len(names))
    folder = "/".join(names[:literal]) or ("/" if glob.startswith("/") else ".")
    pattern = names[literal:] + below
    if pattern[-1:] == ["**"]:
        pattern[-1] = "*"
    anchored = [(absolute(folder, root), pattern)]
    # "/dist" is .gitignore's way to say "at the root", unless the file system really has a /dist.
    if glob.startswith("/") and len(names) > 1 and not os.path.exists(f"/{names[1]}"):
        anchored.append((absolute(f".{folder}", root), pattern))
    return anchored


def _leads_to(pattern: list[str], names: list[str]) -> bool:
    """Tells whether `pattern` matches `names`, or a folder that leads to them."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
            continue
        reached = {at + 1 for at in reached if at < len(names) and _name_matches(names[at], part)}
        if not reached:
            return False
    return True
