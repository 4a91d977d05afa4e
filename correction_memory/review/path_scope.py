"""Tying a rule to some of a project's files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.globs import alternatives
from ..project import Project, is_inside

_MOST_PATHS = 20
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


def checked_paths(given: Iterable[str], project: Project | None) -> list[str]:
    """Globs from the project's root, from what people type: folders, lists with commas, whole paths."""
    parts = (part.strip(" \t\"'`") for text in given for part in _COMMA_OUTSIDE_BRACES.split(text[:2000]))
    globs = list(dict.fromkeys(_as_glob(part, project) for part in parts if part))
    if len(globs) > _MOST_PATHS:
        raise InvalidInputError(f"A rule takes at most {_MOST_PATHS} paths; use a wider glob.")
    return [] if "**" in globs else globs


def _as_glob(path: str, project: Project | None) -> str:
    root = project.checkout if project else ""
    if root and os.path.isabs(path) and is_inside(path, root):
        path = os.path.relpath(path, root)
    glob = path.replace("\\", "/").removeprefix("./")
    if ".." in glob.split("/"):
        raise InvalidInputError(f"The path {path!r} leaves the project; give it from the project's root.")
    if glob in ("", "."):
        return "**"
    if glob.endswith("/") or (root and os.path.isdir(os.path.join(root, glob.lstrip("/")))):
        glob = glob.rstrip("/") + "/**"
    try:
        alternatives(glob)
    except GuardError as error:
        raise InvalidInputError(f"Cannot use the path {path!r}: {error}.") from None
    return glob
