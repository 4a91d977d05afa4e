"""The guarded files that a program would read in going through whole folders: `grep -r`, `find`, `cp -r`."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from . import worktree
from .call import ToolCall
from .globs import absolute, folder_holding, glob_matches, name_matches, names_below, starts_of
from .shell.files import Access, file_operands, names_read, zip_exclusions
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.programs import COPIERS, READERS
from .shell.walk import mentions, trace

_GREPS = ("grep", "egrep", "fgrep")
_SEARCHERS = (*_GREPS, "rg", "ag", "git grep")
_DESCENDERS = COPIERS.union(_SEARCHERS, ["find"])
_SHOWS_NO_TEXT = """-l -c -q --files-with-matches --files-without-match --count --quiet --files --name-only
    --help --version""".split()
_MOST_ENTRIES = 5000
_MOST_FOLDERS = 50


class Reached(Access):
    """A file that the call does not name, and would come upon in a folder."""


class _Search(NamedTuple):
    folders: Sequence[str]
    included: Sequence[str] = ()
    excluded: Sequence[str] = ()
    skips_hidden: bool = False
    skips_ignored: bool = False
    only_tracked: bool = False
    depth: int = _MOST_ENTRIES
    forced: Sequence[str] = ()  # ripgrep's globs take in a file even if it is hidden or ignored.


def files_searched(call: ToolCall, guarded: str, root: str) -> list[Access]:
    """Returns the files within the glob `guarded`. In a vast tree, only those nearest the top are found."""
    found = []
    for search in () if call.is_past else call.once(_searches):
        for folder in search.folders[:_MOST_FOLDERS]:
            paths = [path for path in _files(search, folder, guarded, root) if _is_included(search, path)]
            checkout = folder_holding(folder, ".git")
            if search.only_tracked and paths:
                paths = worktree.tracked(checkout, paths)
            elif search.skips_ignored and checkout:
                deciding = [os.path.dirname(path) if _is_forced(search, path) else path for path in paths]
                kept = set(worktree.not_ignored(checkout, deciding))
                paths = [path for path, each in zip(paths, deciding) if each in kept]
            found += paths
    return [Reached(path) for path in found]


def _is_included(search: _Search, path: str) -> bool:
    return not search.included or any(_is_named(path, each) for each in search.included)


def _is_forced(search: _Search, path: str) -> bool:
    return any(_is_named(path, each) for each in search.forced)


def _is_named(path: str, pattern: str) -> bool:
    return name_matches(path, f"*/{pattern.removeprefix('**/').removeprefix('./').strip('/')}")


def _files(search: _Search, folder: str, guarded: str, root: str) -> Iterator[str]:
    starts = starts_of(guarded, root)
    pending = [(folder, 1)]
    room = _MOST_ENTRIES // min(len(search.folders), _MOST_FOLDERS)
    for current, depth in pending:  # It grows on the way, so the walk is breadth first.
        entries = _entries(current, room) if depth <= search.depth else []
        room -= len(entries)
        for entry in entries:
            path = f"{current.rstrip('/')}/{entry.name}"
            is_hidden = search.skips_hidden and entry.name.startswith(".") and not _is_forced(search, path)
            if is_hidden or entry.name == ".git" or any(_is_named(path, each) for each in search.excluded):
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield from [path] if glob_matches(guarded, root, path) else ()
            elif any(names_below(start, path) is not None or names_below(path, start) for start in starts):
                pending.append((path, depth + 1))


def _entries(folder: str, most: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, most))
    except (OSError, ValueError):
        return []


def _searches(call: ToolCall) -> list[_Search]:
    given = call.given if isinstance(call.given, dict) else {}
    if "Grep" in call.other_names and given.get("output_mode") == "content":
        folders = [absolute(path, call.cwd) for path in call.reads or ["."]]
        included, excluded = _by_sign(str(given.get("glob") or "").split())
        return [_Search(folders, included, excluded, skips_ignored=True, forced=included)]
    runs = call.once(trace).invocations if mentions(call, _DESCENDERS) else []
    searches = [_by_copy(run) for run in runs if run.program in COPIERS and not run.route and _descends(run)]
    finder = None
    for run in (run for run in runs if not run.route and not _shows_no_text(run)):
        if run.program == "find":
            finder = run
        elif finder and run.command in READERS and _takes_files_of(finder, run):
            searches.append(_by_find(finder))
        elif run.command in _SEARCHERS and (run.program not in _GREPS or run.has_any("--recursive")):
            searches.append(_by_grep(run, call))
    return searches


def _shows_no_text(run: Invocation) -> bool:
    return run.program not in COPIERS and run.has_any(*_SHOWS_NO_TEXT)


def _descends(run: Invocation) -> bool:
    is_recursive = run.program == "tar" or run.has_any("--recursive", "-r", "--archive", "-a")
    return is_recursive and not run.is_dry


def _by_copy(run: Invocation) -> _Search:
    excluded = [*run.flags.get("--exclude", ()), *zip_exclusions(run)]
    skips_ignored = "gitignore" in run.source or run.has_any("--exclude-vcs-ignores")
    return _Search(_folders(names_read(run), run), excluded=excluded, skips_ignored=skips_ignored)


def _takes_files_of(finder: Invocation, run: Invocation) -> bool:
    is_piped = run.is_fed_operands and run.wrappers()[-1].position == finder.position + 1
    return (is_piped or finder in run.wrappers()) and not run.has_any("--in-place")


def _by_find(run: Invocation) -> _Search:
    words = run.words[1:]
    names = list(takewhile(lambda word: word[:1] not in "-(!", words))
    included: list[str] = []
    excluded: list[str] = []
    depth = _MOST_ENTRIES
    for before, test, value, after in zip(["", *words], words, words[1:], [*words[2:], ""]):
        if test in ("-name", "-iname", "-path", "-ipath"):
            (excluded if before in ("!", "-not") or after == "-prune" else included).append(value)
        elif test == "-maxdepth" and value.isdecimal():
            depth = int(value)
    return _Search(_folders(names or ["."], run), included, excluded, depth=depth)


def _by_grep(run: Invocation, call: ToolCall) -> _Search:
    names = file_operands(run)
    if run.program == "git":
        excluded = [found[1] for name in names if (found := re.match(r":(?:[!^]|\(exclude\))(.+)", name))]
        included = [name for name in names if "*" in name and name[0] != ":"]
        names = [name for name in names if "*" not in name and name[0] != ":"]
        is_plain = not run.has_any("--untracked", "--no-index")
        skips_ignored = not run.has_any("--no-index", "--no-exclude-standard")
        return _Search(_folders(names or ["."], run), included, excluded, False, skips_ignored, is_plain)
    if run.program in _GREPS:
        excluded = [*run.flags.get("--exclude", ()), *run.flags.get("--exclude-dir", ())]
        folders = _folders(names or ([] if run.is_fed_operands else ["."]), run)
        return _Search(folders, run.flags.get("--include", ()), excluded)
    is_fed = run.is_fed_operands or re.search(rf"(?<!\|)\|&?\s*{run.program}\b", call.command or "")
    included, excluded = _by_sign(run.flags.get("--glob", ()))
    freedom = "".join(re.findall(r" -[a-zA-Z]+", " ".join(run.words))).count("u")  # As in -uu.
    return _Search(
        _folders(names or ([] if is_fed else ["."]), run),
        [*included, *(f"*.{kind}" for kind in run.flags.get("-t", ()))],
        [*excluded, *run.flags.get("--ignore", ())],
        forced=included,
        skips_hidden=not (freedom > 1 or run.has_any("--hidden") or "-." in run.words),
        skips_ignored=not (freedom or run.has_any("--no-ignore", "--no-ignore-vcs")),
    )


def _by_sign(globs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns ripgrep's globs that include, and those that exclude."""
    return [each for each in globs if each[:1] != "!"], [each[1:] for each in globs if each[:1] == "!"]


def _folders(names: Sequence[str], run: Invocation) -> list[str]:
    paths = [path for name in names if UNKNOWN not in (path := resolve(name, run.folder))]
    matches = (each for path in paths for each in (glob.iglob(path) if "*" in path else [path]))
    return [absolute(path, "") for path in islice(matches, _MOST_ENTRIES) if os.path.isdir(path)]
