"""The `apply_patch` format, which several hosts edit files with."""

from __future__ import annotations

from .call import Edit

_MOVE, _DELETE = "*** Move to", "*** Delete File"
_CREATES = {"*** Add File": None, "*** Update File": False, _MOVE: True, _DELETE: False}


def patch_edits(patch: str) -> list[Edit]:
    """One edit for each file that the patch names. A move removes one file and writes another."""
    files: list[tuple[Edit, list[str]]] = []
    for line in patch.split("\n"):
        header, _, path = line.strip().partition(":")
        if header in _CREATES:
            if header == _MOVE and files:
                files[-1][0].removes = True
            files.append((Edit(path.strip(), creates=_CREATES[header]), []))
            files[-1][0].removes = header == _DELETE
        elif files:
            files[-1][1].append(line)
    for edit, lines in files:
        edit.new, edit.old = sides_of(lines)
    return [edit for edit, _ in files if edit.path]


def sides_of(diff: list[str]) -> tuple[str, str]:
    """The new text and the old, of the lines of one file's hunks."""
    new, old = ("\n".join(line[1:] for line in diff if line.startswith((sign, " "))) for sign in "+-")
    return new, old
