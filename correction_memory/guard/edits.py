"""Guards on edits: the files that they touch, and the text that they add."""

from __future__ import annotations

import os

from . import paths
from .call import GuardError
from .screen import literal_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .call import Edit, ToolCall

MAX_FILE_BYTES = 16 * 1024 * 1024


def edits_within(call: ToolCall, glob: str) -> list[Edit]:
    telling = "".join(literal_parts(glob)[-1:])
    suspects = [(edit, path) for edit, path in call.once(_edited_paths) if telling in path.lower()]
    if not suspects:
        return []
    from .globs import Glob

    guarded = Glob(glob, call)
    return list(dict.fromkeys(edit for edit, path in suspects if guarded.matches(path)))


def adds(call: ToolCall, pattern: str, *, is_regex: bool, within: str | None) -> bool:
    """Whether an edit leaves more occurrences of `pattern` than it found."""
    if not is_regex and not any(pattern in edit.new for edit in call.edits):
        return False
    for edit in edits_within(call, within) if within else call.edits:
        after = _count(pattern, edit.new, is_regex)
        if after and after > _count(pattern, _text_before(edit, call), is_regex):
            return True
    return False


def _count(pattern: str, text: str, is_regex: bool) -> int:
    if not is_regex or not text:
        return text.count(pattern)
    from .timed_regex import count_matches

    return count_matches(pattern, text)


def _edited_paths(call: ToolCall) -> list[tuple[Edit, str]]:
    return [(edit, path) for edit in call.edits for path in paths.spellings(_path_of(edit, call))]


def _path_of(edit: Edit, call: ToolCall) -> str:
    return paths.absolute(edit.path, call.cwd or call.root or "")


def _text_before(edit: Edit, call: ToolCall) -> str:
    if edit.old is not None:
        return edit.old
    path = _path_of(edit, call)
    if not os.path.isfile(path):  # Opening a named pipe would hang.
        return ""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise GuardError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large to compare")
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise GuardError(f"cannot read {path} to see what the edit adds: {error.strerror}") from error
