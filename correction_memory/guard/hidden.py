"""Writes that a call's text does not show, found by comparing the worktree before and after the call."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..project import is_inside
from ..store.scope import holds_in
from ..store.sessions import Note, Session
from ..text.files import listing
from . import worktree
from .asked import marks_of
from .call import Guard, ToolCall
from .check import Entry, within
from .globs import absolute
from .kinds import EDIT, bans_text
from .places import Match, Places
from .runs import runs_tests
from .shell.files import Access, files_read, files_written, hidden_writers, is_inline_code, words_as_paths
from .shell.invocation import UNKNOWN, Invocation, resolve
from .shell.programs import BUILDING, FILE_CHANGERS, INLINE_CODE_FLAGS, PATCHERS, READERS, TOOLCHAINS
from .shell.walk import trace
from .worktree import FileChange, Snapshot

_MOST_NAMED = 50
_MOST_IGNORED = 100
_MOST_PROJECTS = 3
_LONGEST_TEXT = 100_000
_WRITES = (
    r"(?i)(?<!stdout\.)write|append|dump\(|save|copy|move|rename|unlink|inplace|put_|\b(rm|sed\b|mv\b|cp\b)"
    r"""|['"]([wax]b?\+?|r\+)['"]|['"]>"""
)
# These build nothing, so beside them every change is the hidden writer's.
_INERT = "cd pushd popd set echo printf cat ls pwd head tail grep rg wc diff test [ true read xargs mkdir"
_INERT_GIT = ("git add", "git commit", "git status", "git diff", "git log", "git push", "git ls-files")


class Lookout(NamedTuple):
    """What was there before a call. `names` are marks of the words in its code."""

    snapshots: Sequence[Snapshot]
    position: int  # Of the first hidden writer.
    plain: Sequence[str]  # The files that the call's text says it writes.
    names: Sequence[int]
    has_company: bool  # The line also runs a program that may write files of its own, such as a build.
    has_writer: bool = True  # Otherwise a program only names a guarded path, as a server of `dist` does.


class _Original(NamedTuple):
    fingerprint: str


_ORIGINAL = Note("original", _Original)  # By a file's path: what it was before a forbidden change.


def look_before(call: ToolCall, places: Places, entries: Sequence[Entry]) -> Lookout | None:
    """Returns None unless the call may have hidden writes in a place where one of the guards holds."""
    if call.is_past or not (entries := [entry for entry in entries if entry.minds_edits]):
        return None
    writers = [*call.once(hidden_writers), *_aimed_at_guarded(call, places, entries)]
    is_mcp = any(name.startswith("mcp__") for name in (call.tool, *call.other_names))
    if not writers and (call.command or not is_mcp):
        return None
    company = _company(call, writers)
    text = _text_of(call, writers, company)
    if company and not any(map(seems_to_write, writers)):
        return None  # What changes is the other programs' doing.
    folder = writers[0].folder if writers else call.cwd
    named = _files_named(text, folder)
    # From a folder above, the call can reach a project that it does not name.
    projects = {entry.rule["project"] for entry in entries}
    below = sorted(f"{project}/.git" for project in projects if project and is_inside(project, folder))
    parts: list[Match] = [*writers] or [call]
    parts += map(Access, [*named, *below[:_MOST_PROJECTS]])
    snapshots = []
    for place in dict.fromkeys(place for part in parts for place in places.of(part, call)):
        if guards := [entry.guard for entry in entries if holds_in(entry.rule, place.project)]:
            folders = _folders_of(guards, place.root)
            ignored = _ignored_files([name for name in folders if name and name in text], place.root)
            scope = [] if "" in folders else folders
            snapshots.append(worktree.take_snapshot(place.root, [*named, *ignored], scope))
    if not snapshots:
        return None
    return Lookout(
        snapshots=snapshots,
        position=writers[0].position if writers else 0,
        plain=[path for write in call.once(files_written) for path in write.spellings],
        names=marks_of(re.findall(r"[\w.*-]+", text))[:5000],
        has_company=not all(runs_tests(run.innermost_first()[0]) for run in company if not run.route),
        has_writer=is_mcp or bool(call.once(hidden_writers)),
    )


def _aimed_at_guarded(call: ToolCall, places: Places, entries: Sequence[Entry]) -> list[Invocation]:
    """Returns the runs that name a path where nothing may be written, as `curl -o` and `tar -C` may."""
    globs = [e.guard.get("path") or "" for e in entries if e.kind is EDIT and not bans_text(e.guard)]
    text = f"{call.cwd} {call.command}".lower()
    # Only a line with a word of the glob is worth parsing.
    globs = [each for each in globs if any(word in text for word in re.findall(r"\w+", each.lower()))]
    runs = filter(_may_write_by_hand, call.once(trace).invocations) if globs and call.command else ()
    aimed = []
    for run in runs:
        named = [
            Access(path, may_be_folder=os.path.isdir(path)) for path in [run.folder, *words_as_paths(run)]
        ]
        if any(within(globs, [file], places.of(file, call)[0].root) for file in named):
            aimed.append(run)
    # In `npm run build && du dist`, a change would be the build's.
    company = _company(call, aimed)
    return (
        aimed if all(run.program in (*READERS, "curl", "wget") or runs_tests(run) for run in company) else []
    )


def _may_write_by_hand(run: Invocation) -> bool:
    """A script file, a build or a formatter may be given a guarded path, and what it writes is no edit."""
    if run.route or run.wrapped or run.scripts or run.program in (*_INERT.split(), *FILE_CHANGERS):
        return False
    is_script = "." in run.program or ("/" in run.words[0] and not os.path.isabs(run.words[0]))
    is_tool = any(
        each.program in TOOLCHAINS or each.command in INLINE_CODE_FLAGS for each in (run, *run.wrappers())
    )
    names = [run.program, *filter(str.isalpha, run.operands[:1])]
    return not (is_script or is_tool or re.search(BUILDING, " ".join(names)))


def seems_to_write(writer: Invocation) -> bool:
    """This guess is only for where git cannot tell: before the call, or beside a build."""
    return not is_inline_code(writer) or bool(re.search(_WRITES, writer.source))


def changes_after(lookout: Lookout) -> list[FileChange]:
    found = {}
    for snapshot in (Snapshot(*fields) for fields in lookout.snapshots):
        for change in worktree.changes_since(snapshot):
            names = change.path.removeprefix(snapshot.root).split("/")
            names.append("*" + os.path.splitext(change.path)[1])
            is_named = not set(lookout.names).isdisjoint(marks_of(names))
            if change.path not in lookout.plain and (is_named or not lookout.has_company):
                found[change.path] = change
    return list(found.values())


def note_forbidden(session: Session, change: FileChange) -> None:
    if not _ORIGINAL.get(session, change.path):
        _ORIGINAL.set(session, _Original(change.before), change.path)


def restores(session: Session, match: Match) -> bool:
    """Putting back what a forbidden change replaced is not another such change."""
    if not isinstance(match, Access):
        return False
    path = os.path.realpath(match.path)
    if not (original := _ORIGINAL.get(session, path)):
        return False
    if match.removes:
        return original.fingerprint == worktree.ABSENT
    text = (worktree.read_text(path) or "").replace(match.old, match.new, 1) if match.old else match.new
    # A patch leaves its last line break unsaid.
    return original.fingerprint in map(worktree.fingerprint_of_text, (text, f"{text}\n", match.new))


def _folders_of(guards: Sequence[Guard], root: str) -> list[str]:
    """Returns the top folders that hold all the guards' files, with "" if some could be anywhere."""
    globs = [each for guard in guards for each in (guard.get("path") or "", *(guard.get("then_edit") or ()))]
    folders = {each.partition("/")[0] if "/" in each.rstrip("/") else "" for each in globs}
    plain = {name for name in folders.intersection(listing(root)) if not os.path.islink(f"{root}/{name}")}
    return sorted({name if name in plain else "" for name in folders})


def _ignored_files(folders: Sequence[str], root: str) -> list[str]:
    """git does not follow a guarded folder such as `dist`, so its first files are followed one by one."""
    ignored = set(folders).difference(worktree.not_ignored(root, folders))
    walks = (step for name in sorted(ignored) for step in os.walk(f"{root}/{name}"))
    files = (absolute(f"./{name}", folder) for folder, _, names in walks for name in names)
    return list(islice(files, _MOST_IGNORED))


def _company(call: ToolCall, writers: Sequence[Invocation]) -> list[Invocation]:
    own = {run for writer in writers for run in (writer, *writer.wrappers())}
    runs = call.once(trace).invocations if writers else []
    return [
        run
        for run in runs
        if run not in own
        and not (run.scripts or run.runs_stdin or run.wrapped)  # What these start is in the list itself.
        and run.program not in (*_INERT.split(), "sort", *FILE_CHANGERS)
        and run.command not in _INERT_GIT
    ]


def _text_of(call: ToolCall, writers: Sequence[Invocation], company: Sequence[Invocation]) -> str:
    """Returns the text that can name what is written: the code, the loop round it, or the patch."""
    if not writers:
        return json.dumps(call.given, ensure_ascii=False)[:_LONGEST_TEXT]
    text = call.command or ""
    for run in company:
        text = text.replace(run.source, "", 1)
    text += "".join(f" {word[2:]}" for run in writers for word in run.words if re.match(r"-\w.*/", word))
    for run in writers:
        if run.command in PATCHERS:
            files = [resolve(word, run.folder) for word in run.words[1:]]
            files += [read.path for read in files_read(call)]
            patches = "\n".join([run.source, *(worktree.read_text(path) or "" for path in files)])
            text += " " + " ".join(re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?(\S+)", patches))
    return text[:_LONGEST_TEXT]


def _files_named(text: str, folder: str) -> list[str]:
    """These are followed even where git ignores them, or cannot be asked."""
    quoted = re.findall(r"""['"]([^'"\n]{1,300})['"]""", text)
    words = dict.fromkeys([*quoted, *re.findall(r"[\w~@+./*-]+", text)])
    names = [word for word in words if "." in word or "/" in word][:1000]
    paths = [path for path in (resolve(name, folder) for name in names) if path != UNKNOWN]
    patterns = [path for path in paths if path.count("*") == 1]
    paths += islice(chain.from_iterable(map(glob.iglob, patterns[:_MOST_NAMED])), _MOST_NAMED)
    possible = [os.path.realpath(path) for path in paths if os.path.isdir(os.path.dirname(path))]
    files = [path for path in possible if not (os.path.isdir(path) or path.startswith(("/dev/", "/proc/")))]
    return sorted(files, key=os.path.isfile, reverse=True)[:_MOST_NAMED]
