"""Gives a path one spelling, and matches it against a glob."""

from __future__ import annotations

import os
import posixpath
import sys

from .call import ToolCall
from .screen import alternatives, name_matches

__all__ = ["Glob", "alternatives"]


def is_windows(path: str) -> bool:
    return (path[1:2] == ":" and path[:1].isalpha() and path[2:3] in "\\/") or path.startswith(("\\\\", "//"))


def absolute(path: str, cwd: str) -> str:
    """Resolve `~`, `.` and `..` against `cwd`, or against this process's folder if that is empty."""
    path = path.replace("\0", "")
    if path.startswith("~"):
        path = os.path.expanduser("~") + path[1:] if path[1:2] in "\\/" else path
    if is_windows(cwd) and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in "/":
        path = f"{path[1]}:/{path[3:]}"  # Git Bash writes C:\ as /c/.
    if not is_windows(path) and not path.startswith("/"):
        path = f"{(absolute(cwd, '') if cwd else os.getcwd()).rstrip('/')}/{path}"
    if is_windows(path):
        path = path.replace("\\", "/").removeprefix("//?/")
    normal = posixpath.normpath(path)
    return f"{normal}/" if is_windows(normal) and len(normal) == 2 else normal


def spellings(path: str) -> set[str]:
    """An absolute path as given, and with its symbolic links followed."""
    if is_windows(path) != (os.name == "nt"):
        return {path}
    try:
        return {path, absolute(os.path.realpath(path), "")}
    except (OSError, ValueError):
        return {path}


def spellings_for(call: ToolCall, path: str) -> set[str]:
    return {path} if call.is_past else spellings(path)


def ignores_case(path: str) -> bool:
    return is_windows(path) or sys.platform == "darwin"


# Match paths against a guard's glob.
# As in .gitignore, a glob with a slash before its end starts at the project root, one without matches at
# any depth, and a match on a folder covers all that is in it. `{a,b}`, `~` and absolute globs also work.


class Glob:
    def __init__(self, glob: str, call: ToolCall) -> None:
        root = call.once(_root_of)
        # Each is a literal folder and the pattern for what lies below it.
        self._anchored = [
            (spelling, pattern)
            for alternative in alternatives(glob)
            for folder, pattern in _anchor(alternative, root)
            for spelling in spellings_for(call, folder)
        ]

    def matches(self, path: str) -> bool:
        for folder, pattern in self._anchored:
            names = _names_below(folder, path)
            if names is not None and _matches(pattern, names, fold=ignores_case(folder)):
                return True
        return False

    def lies_within(self, folder: str) -> bool:
        """Whether removing `folder` would take the whole guarded place with it."""
        return any(
            _names_below(folder, guarded) is not None and os.path.lexists(guarded) and pattern[:1] != ["**"]
            for guarded, pattern in self._anchored
        )


def _root_of(call: ToolCall) -> str:
    return absolute(call.root or call.cwd or ".", "")


def _anchor(glob: str, root: str) -> list[tuple[str, list[str]]]:
    names = glob.rstrip("/").split("/")
    below = ["*"] if glob.endswith("/") else []
    if len(names) == 1 and names[0] not in ("", ".", "..", "~") and not is_windows(glob):
        return [(root, ["**", *names, *below])]
    literal = next((index for index, name in enumerate(names) if set(name) & set("*?[")), len(names))
    folder, pattern = "/".join(names[:literal]) or ("/" if glob[:1] == "/" else "."), names[literal:] + below
    if pattern[-1:] == ["**"]:
        pattern[-1] = "*"
    anchored = [(absolute(folder, root), pattern)]
    # "/dist" is .gitignore's way to say "at the root", unless the file system really has a /dist.
    if glob.startswith("/") and len(names) > 1 and not os.path.exists(f"/{names[1]}"):
        anchored.append((absolute(f".{folder}", root), pattern))
    return anchored


def _names_below(folder: str, path: str) -> list[str] | None:
    if ignores_case(folder):
        folder, path = folder.lower(), path.lower()
    prefix = folder.rstrip("/") + "/"
    if path == folder:
        return []
    return path[len(prefix) :].split("/") if path.startswith(prefix) else None


def _matches(pattern: list[str], names: list[str], *, fold: bool) -> bool:
    """Whether `pattern` matches `names` or a folder that leads to them."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
            continue
        part = part.lower() if fold else part
        reached = {i + 1 for i in reached if i < len(names) and name_matches(names[i], part)}
        if not reached:
            return False
    return True
