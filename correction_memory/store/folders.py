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
    gone = [folder for folder in known.values() if not _mark(folder.path)]
    mark = _mark(project.path)
    renamed = [folder.path for folder in gone if folder.mark == mark]
    if renamed or project.remotes or project.path in known:
        return renamed
    return [folder.path for folder in gone if _was_copied_here(folder, project)]


def _was_copied_here(folder: Folder, project: Project) -> bool:
    for parent in {os.path.dirname(folder.path), os.path.dirname(project.path)}:
        with suppress(OSError):
            if any(_mark(os.path.join(parent, name)) == folder.mark for name in files.listing(parent)):
                return False  # It was only renamed, and this is another copy.
    return bool(folder.commit) and git(project.path, "cat-file", "-e", folder.commit) is not None


def _mark(path: str) -> str:
    """Identifies a git folder by a file that git writes once. Inodes are reused, so its time is added."""
    for name in (".git/description", ".git"):
        with suppress(OSError):
            status = os.stat(os.path.join(path, name))
            is_file = os.path.isfile(os.path.join(path, name))
            return f"{status.st_ino} {status.st_mtime_ns if is_file else ''}"
    return ""
