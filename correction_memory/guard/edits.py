"""The files that a call edits or reads, by a tool or by the shell, and the text that it adds to them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from .call import Edit, Guard, GuardError, TooLarge, ToolCall
from .globs import Glob, absolute, names_below, root_of, spellings_for
from .shell.files import files_read, shell_writes, stated_writes
from .texts import bans_text, occurrences

MAX_FILE_BYTES = 16 * 1024 * 1024
# Hosts have their agents keep plans and memory here. Only a guard that names such a folder watches it.
_AGENTS_NOTES = ("/.claude/plans/", "/.claude/agent-memory/", "/.claude/agent-memory-local/")


def offending(guard: Guard, call: ToolCall) -> list[Edit]:
    """Returns the edits of a guarded file, or those that leave more of the guarded text than they found."""
    edits = _watched(
        guard, call, within(guard["path"], call) if guard.get("path") else [*call.once(paths_of)]
    )
    if not bans_text(guard):
        return edits
    return [edit for edit in edits if _is_comparable(edit, call) and _adds_text(guard, edit, call)]


def changing(guard: Guard, call: ToolCall) -> list[Edit]:
    """Returns the agent's own changes to the guard's files, or to any in the project, that touch its text."""
    edits = _watched(guard, call, own_edits(call, guard.get("path")))
    if not bans_text(guard):
        return edits
    return [
        edit
        for edit in edits
        if _is_comparable(edit, call) and occurrences(guard, _changed_lines(edit, call))
    ]


def reading(guard: Guard, call: ToolCall) -> list[Edit]:
    """Returns the reads of a guarded file, each as an edit that changes nothing."""
    files = call.once(_paths_read)
    spared = {read for glob in guard.get("except") or () for read in _matching(glob, files, call)}
    return [read for read in _matching(guard["path"], files, call) if read not in spared]


def own_edits(call: ToolCall, glob: str | None) -> list[Edit]:
    """Returns the edits within `glob`, or else within the project, less programs' output."""
    edits = within(glob, call) if glob else call.once(_in_project)
    return [edit for edit in edits if edit.is_by_hand]


def within(glob: str, call: ToolCall) -> list[Edit]:
    return call.once(_within, glob)


def paths_of(call: ToolCall) -> dict[Edit, set[str]]:
    """Returns every edit that the call makes, with each spelling of its path."""
    found = {edit: spellings_for(call, path_of(edit, call)) for edit in call.edits}
    found.update((write, write.spellings()) for write in call.once(shell_writes))
    if call.is_past:
        found.update((write, write.spellings()) for write in stated_writes(call))
    return found


def path_of(edit: Edit, call: ToolCall) -> str:
    return absolute(edit.path, call.cwd or call.root or "")


def text_on_disk(path: str) -> str:
    if not os.path.isfile(path):  # Opening a named pipe would hang.
        return ""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise TooLarge(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large to compare")
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise GuardError(f"cannot read {path}: {error.strerror}") from error


def _paths_read(call: ToolCall) -> dict[Edit, set[str]]:
    return {read: read.spellings() for read in files_read(call)}


def _within(call: ToolCall, glob: str) -> list[Edit]:
    return _matching(glob, call.once(paths_of), call)


def _matching(glob: str, files: Mapping[Edit, set[str]], call: ToolCall) -> list[Edit]:
    if not files:
        return []
    guarded = Glob(glob, call)
    return [
        edit
        for edit, paths in files.items()
        if any(guarded.matches(path) or (edit.removes and guarded.lies_within(path)) for path in paths)
    ]


def _in_project(call: ToolCall) -> list[Edit]:
    roots = spellings_for(call, call.once(root_of))
    return [
        edit
        for edit, paths in call.once(paths_of).items()
        if any(names_below(root, path) for root in roots for path in paths) and not _is_note(edit, call)
    ]


def _is_note(edit: Edit, call: ToolCall) -> bool:
    path = path_of(edit, call)
    return any(folder in path for folder in _AGENTS_NOTES)


def _watched(guard: Guard, call: ToolCall, edits: Sequence[Edit]) -> list[Edit]:
    if not edits:
        return []
    spared = {edit for glob in guard.get("except") or () for edit in within(glob, call)}
    if not any(name in (guard.get("path") or "") for name in (".claude", "plans", "agent-memory")):
        spared.update(edit for edit in edits if _is_note(edit, call))
    edits = [edit for edit in edits if edit not in spared]
    if guard.get("new") is None:
        return edits
    if guard["new"]:
        return [edit for edit in edits if creates(edit, call)]
    made = {*call.own_files, *(path_of(edit, call) for edit in edits if creates(edit, call))}
    return [edit for edit in edits if path_of(edit, call) not in made]


def creates(edit: Edit, call: ToolCall) -> bool:
    if edit.creates is not None:
        return edit.creates
    return not edit.old and not call.is_past and not os.path.lexists(path_of(edit, call))


def _is_comparable(edit: Edit, call: ToolCall) -> bool:
    """A file that was written whole in the past may have held the same text before."""
    return not call.is_past or edit.old is not None or bool(edit.creates)


def _adds_text(guard: Guard, edit: Edit, call: ToolCall) -> bool:
    after = len(occurrences(guard, edit.new))
    return after > 0 and after > len(occurrences(guard, _text_before(edit, call)))


def _changed_lines(edit: Edit, call: ToolCall) -> str:
    before = _text_before(edit, call)
    after = edit.new
    # An edit may quote only part of a line, such as the number in `"version": "1.4.0"`.
    whole = _whole_file(edit, call) if edit.old else ""
    if whole and (at := whole.find(before)) >= 0:
        head = whole[whole.rfind("\n", 0, at) + 1 : at]
        tail = "" if before.endswith("\n") else whole[at + len(before) :].partition("\n")[0]
        before = head + before + tail
        after = head + after + tail
    return "\n".join(sorted(set(before.splitlines()) ^ set(after.splitlines())))


def _text_before(edit: Edit, call: ToolCall) -> str:
    return _whole_file(edit, call) if edit.old is None else edit.old


def _whole_file(edit: Edit, call: ToolCall) -> str:
    return "" if call.is_past else text_on_disk(path_of(edit, call))
