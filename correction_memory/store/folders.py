"""Knows a repository that has no remote again after its folder was renamed or moved.

Its first commit would not tell it from another copy of the same starter. So we note what survives a
rename and not a copy, and the latest commit, for a move that was made by copying.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ..project import Project, git
from ..text import files
from . import jsonl
from .layout import Layout


class Folder(NamedTuple):
    path: str
    mark: str
    commit: str


def known_folders(layout: Layout) -> dict[str, Folder]:
    lines = jsonl.read_objects(layout.folders)
    return {line["path"]: Folder(**line) for line in lines if line.keys() == set(Folder._fields)}


def remember_folder(layout: Layout, path: str) -> None:
    """Notes a repository as it is now. Several hooks may do so at once, since this only appends."""
    if not (mark := _mark(path)):
        return
    commit = git(path, "--git-dir=.git", "rev-parse", "--verify", "--quiet", "HEAD") or b""
    folder = Folder(path, mark, commit.decode().strip())
    if known_folders(layout).get(path) != folder:
        with suppress(OSError):
            files.append_bounded(layout.folders, jsonl.dump_lines([folder._asdict()]), 512 << 10)


def former_paths(project: Project, known: dict[str, Folder]) -> list[str]:
    """Returns the paths, gone by now, at which this repository has been."""
    gone = list(filter(_has_left, known.values()))
    mark = _mark(project.path)
    renamed = [folder.path for folder in gone if folder.mark == mark]
    if renamed or project.remotes or project.path in known:
        return renamed
    return [folder.path for folder in gone if _was_copied_here(folder, project)]


def is_in_place(folder: Folder) -> bool:
    return _mark(folder.path) == folder.mark


def new_name(folder: Folder) -> str | None:
    """Returns the path to which it was renamed, if an unrelated repository has taken its place."""
    return _found_in(os.path.dirname(folder.path), folder) if _has_left(folder) else None


def _has_left(folder: Folder) -> bool:
    """A copy or a clone that was put in its place counts as the same repository."""
    if not _mark(folder.path):
        return True
    return not is_in_place(folder) and bool(folder.commit) and not _has_commit(folder.path, folder)


def _was_copied_here(folder: Folder, project: Project) -> bool:
    if any(_found_in(os.path.dirname(path), folder) for path in (folder.path, project.path)):
        return False  # It was only renamed, and this is another copy.
    return bool(folder.commit) and _has_commit(project.path, folder)


def _found_in(parent: str, folder: Folder) -> str | None:
    with suppress(OSError):
        paths = (os.path.join(parent, name) for name in files.listing(parent))
        return next((path for path in paths if _mark(path) == folder.mark), None)
    return None


def _has_commit(path: str, folder: Folder) -> bool:
    return git(path, "cat-file", "-e", folder.commit) is not None


def _mark(path: str) -> str:
    """Identifies a git folder by a file that git writes once. Inodes are reused, so its time is added."""
    for name in (".git/description", ".git"):
        with suppress(OSError):
            status = os.stat(os.path.join(path, name))
            is_file = os.path.isfile(os.path.join(path, name))
            return f"{status.st_ino} {status.st_mtime_ns if is_file else ''}"
    return ""
