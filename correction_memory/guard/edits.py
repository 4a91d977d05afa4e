"""Guards on edits, by a tool or by the shell: the files that they touch, and the text that they add."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from . import globs
from .call import Edit, Guard, GuardError, ToolCall, remembered
from .globs import Glob
from .screen import literal_parts, might_write
from .shell.writes import shell_writes
from .texts import might_match, occurrences

MAX_FILE_BYTES = 16 * 1024 * 1024


def offending(guard: Guard, call: ToolCall) -> list[Edit]:
    """The edits of a guarded file, or those that leave more of the guarded text than they found."""
    if (
        guard.get("regex") and not call.command and not call.edits[1:]
    ):  # The usual call, and the quickest test.
        if not might_match(guard["regex"], call.edits[0].new):
            return []
    edits = _watched(
        guard, call, within(guard["path"], call) if guard.get("path") else [*call.once(paths_of)]
    )
    if not guard.get("text") and not guard.get("regex"):
        return edits
    added = ((edit, occurrences(guard, edit.new)) for edit in edits)
    return [edit for edit, after in added if after and after > occurrences(guard, _text_before(edit, call))]


def changing(guard: Guard, call: ToolCall) -> list[Edit]:
    """The agent's own changes to the guard's files, or to any in the project, in lines that hold its text."""
    edits = _watched(guard, call, own_edits(call, guard.get("path")))
    if not guard.get("text") and not guard.get("regex"):
        return edits
    return [edit for edit in edits if occurrences(guard, _changed_lines(edit, call))]


def own_edits(call: ToolCall, glob: str | None) -> list[Edit]:
    """Less what a program's output is sent to. With no `glob`, less what lies outside the project."""
    edits = within(glob, call) if glob else call.once(_in_project)
    return [edit for edit in edits if edit.is_by_hand]


def within(glob: str, call: ToolCall) -> list[Edit]:
    return call.once(_finder_of(glob))


@remembered
def _finder_of(glob: str) -> Callable[[ToolCall], list[Edit]]:
    """One function for each glob, so that guards with the same one share its answer."""
    telling = ["".join(parts[-1:]) for parts in literal_parts(glob)]

    def find(call: ToolCall) -> list[Edit]:
        suspects = {
            edit: known
            for edit, known in call.once(paths_of).items()
            if edit.removes or any(piece in path.lower() for path in known for piece in telling)
        }
        if not suspects:
            return []

        guarded = Glob(glob, call)
        return [
            edit
            for edit, known in suspects.items()
            if any(guarded.matches(path) or (edit.removes and guarded.lies_within(path)) for path in known)
        ]

    return find


def _in_project(call: ToolCall) -> list[Edit]:
    roots = globs.spellings_for(call, globs.absolute(call.root or call.cwd, ""))
    inside = tuple(f"{root.rstrip('/')}/" for root in roots)
    return [edit for edit, known in call.once(paths_of).items() if any(p.startswith(inside) for p in known)]


def _watched(guard: Guard, call: ToolCall, edits: Sequence[Edit]) -> list[Edit]:
    for glob in (guard.get("except") or ()) if edits else ():
        spared = within(glob, call)
        edits = [edit for edit in edits if edit not in spared]
    return [edit for edit in edits if not guard.get("new") or _creates(edit, call)]


def paths_of(call: ToolCall) -> dict[Edit, set[str]]:
    """Every edit that the call makes, with each spelling of its path."""
    found = {edit: globs.spellings_for(call, _path_of(edit, call)) for edit in call.edits}
    if call.command and might_write(call):
        found.update((write, write.spellings()) for write in shell_writes(call))
    return found


def _path_of(edit: Edit, call: ToolCall) -> str:
    return globs.absolute(edit.path, call.cwd or call.root or "")


def _creates(edit: Edit, call: ToolCall) -> bool:
    if edit.creates is not None:
        return edit.creates
    return not edit.old and not call.is_past and not os.path.lexists(_path_of(edit, call))


def _changed_lines(edit: Edit, call: ToolCall) -> str:
    before, after = _text_before(edit, call), edit.new
    # An edit may quote only part of a line, such as the number in `"version": "1.4.0"`.
    if edit.old and (at := (whole := _on_disk(edit, call)).find(before)) >= 0:
        head = whole[whole.rfind("\n", 0, at) + 1 : at]
        tail = "" if before.endswith("\n") else whole[at + len(before) :].partition("\n")[0]
        before, after = head + before + tail, head + after + tail
    return "\n".join(sorted(set(before.splitlines()) ^ set(after.splitlines())))


def _text_before(edit: Edit, call: ToolCall) -> str:
    return _on_disk(edit, call) if edit.old is None else edit.old


def _on_disk(edit: Edit, call: ToolCall) -> str:
    path = _path_of(edit, call)
    if call.is_past or not os.path.isfile(path):  # Opening a named pipe would hang.
        return ""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise GuardError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large to compare")
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise GuardError(f"cannot read {path} to see what the edit adds: {error.strerror}") from error
