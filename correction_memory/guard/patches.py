"""The `apply_patch` format, which several hosts edit files with."""

from __future__ import annotations

from .call import Edit

_CREATES = {"*** Add File": None, "*** Move to": None, "*** Update File": False, "*** Delete File": False}


def patch_edits(patch: str) -> list[Edit]:
    """One edit for each file that the patch names. A move writes both its ends."""
    files: list[tuple[str, str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        header, _, path = line.partition(":")
        if header in _CREATES:
            files.append((header, path.strip(), [], []))
        elif files and line[:1] in ("+", "-", " "):
            new, old = files[-1][2:]
            if line[0] != "-":
                new.append(line[1:])
            if line[0] != "+":
                old.append(line[1:])
    return [
        Edit(path, "\n".join(new), "\n".join(old), _CREATES[header])
        for header, path, new, old in files
        if path
    ]
