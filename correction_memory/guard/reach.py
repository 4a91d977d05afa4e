"""Where the guards of a rule with `paths` hold. In doubt, they do."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ..store.records import Rule
from .call import BrokenGuard, Guard, ToolCall
from .globs import glob_matches, glob_may_reach, is_windows, names_meet, starts_of
from .places import Match
from .shell.files import Access, files_named, files_read, files_written, words_as_paths
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.programs import FILE_CHANGERS
from .shell.scripts import working_folders
from .shell.walk import trace


def in_scope(rule: Rule, guard: Guard, root: str, name: str) -> bool:
    """Tells whether a file lies within the rule's paths and the guard's, and outside its exceptions."""
    path = name if name.startswith("/") or is_windows(name) else f"{root}/{name}"

    def is_in(globs: Sequence[str]) -> bool:
        return any(glob_matches(glob, root, path) for glob in globs)

    limits = (_paths_of(rule, guard, root), [guard["path"]] if guard.get("path") else [])
    return all(map(is_in, filter(None, limits))) and not is_in(guard.get("except") or ())


def may_concern(rule: Rule, guard: Guard, match: Match, root: str) -> bool:
    """Tells whether this part of a call could act within the rule's paths, as one from a folder above can."""
    globs = _paths_of(rule, guard, root)
    if not globs or is_repository_wide(match) or not (paths := _acted_on(match)):
        return True
    for path in paths:
        if isinstance(match, Invocation):  # What a wildcard or a variable names is somewhere in its folder.
            path = re.sub(rf"/[^/]*[*?{UNKNOWN}].*", "", path)
        if path == UNKNOWN or _is_within(globs, path, root):
            return True
        is_folder = os.path.isdir(path := path.removesuffix(f"/{UNKNOWN}"))
        if is_folder and any(glob_may_reach(glob, root, path) for glob in globs):
            return True
    return False


def works_within(rule: Rule, call: ToolCall, root: str) -> bool:
    """Tells whether the call runs within the rule's paths, or names a file there."""
    return any(_is_within(_paths_of(rule, {}, root) or ["**"], path, root) for path in _acted_on(call))


def is_repository_wide(match: Match) -> bool:
    return isinstance(match, Invocation) and match.program in ("git", "gh", "glab")


def _paths_of(rule: Rule, guard: Guard, root: str) -> Sequence[str]:
    """A rule for `src/**` may forbid `generated/**`. To narrow such a guard would be to turn it off."""
    globs = rule["paths"]
    try:
        own = guard.get("path") or "**"
        starts = starts_of(own, root) if globs else []
        meetings = [
            glob_may_reach(glob, root, start) and names_meet(glob, own) for glob in globs for start in starts
        ]
        return globs if any(meetings) else ()
    except BrokenGuard:  # A glob was spoilt by hand.
        return ()


def _is_within(globs: Sequence[str], path: str, root: str) -> bool:
    forms = [path] if os.path.isfile(path) else [path, f"{path}/{UNKNOWN}"]
    return any(glob_matches(glob, root, form) for glob in globs for form in forms)


def _acted_on(match: Match) -> list[str]:
    if isinstance(match, Access):
        return list(match.spellings)
    if isinstance(match, ToolCall):
        runs = match.once(trace).invocations if match.command else []
        parts: list[Match] = [*match.once(files_written), *match.once(files_read), *runs]
        return [path for part in parts for path in _acted_on(part)]
    if match.program in FILE_CHANGERS and (files := files_named(match, ())):
        return files
    # A command that is given files, as in `pytest api/tests`, is about those and not about its folder.
    given = [word for at, word in enumerate(match.operands) if "/" in word and at not in match.doubtful]
    has_files = any(os.path.exists(resolve(word, match.folder)) for word in given)
    return words_as_paths(match) if has_files else [*working_folders(match), *words_as_paths(match)]
