"""One spelling for a path: absolute, with forward slashes. A Windows path is known by its drive."""

from __future__ import annotations

import os
import posixpath
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .call import ToolCall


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
