"""What an agent does, as guards see it, whichever host it runs in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Guard = Mapping[str, Any]
# A call that was refused or is still running is `unfinished`. It `ran` where the host gives no status.
Outcome = Literal["succeeded", "failed", "ran", "unfinished"]


_MOVE, _DELETE = "*** Move to", "*** Delete File"
_CREATES = {"*** Add File": None, "*** Update File": False, _MOVE: True, _DELETE: False}


class GuardError(Exception):
    """The guard is broken, or the call could not be checked within the limits."""


class BrokenGuard(GuardError):
    """No call can be checked against it."""


class Edit:
    """`new` takes the place of `old` in a file. With `old=None` it replaces the whole file."""

    removes = False
    is_by_hand = True  # False for a program's output, and for clearing a folder away.
    position = 0  # In a command line: how many programs have started by then.

    def __init__(self, path: str, new: str = "", old: str | None = "", creates: bool | None = None) -> None:
        self.path = path
        self.new = new
        self.old = old
        self.creates = creates  # None leaves it to the disk to say.


class ToolCall:
    """A call of `tool`, made from `cwd` in the project at `root`, or the `reply` that ends a turn.

    A shell tool also has a `command`, and an edit tool `edits`.
    """

    position = 0  # As in `Edit`.

    def __init__(
        self,
        command: str | None = None,
        edits: Sequence[Edit] = (),
        cwd: str = "",
        root: str | None = None,
        *,
        tool: str = "",
        given: object = None,
        reply: str = "",
        in_powershell: bool = False,
    ) -> None:
        self.command = command
        self.edits = edits
        self.cwd = cwd
        self.root = root
        self.tool = tool
        self.given = given
        self.reply = reply
        self.in_powershell = in_powershell
        self.other_names: Sequence[str] = ()  # What other hosts call the same tool.
        self.launchers: Sequence[str] = ()  # The user's own programs that run another.
        # For a call in a past session, to which today's files and branch are no guide.
        self.is_past = False
        self.past_branch = ""
        self._derived: dict[object, Any] = {}

    def once(self, derive: Callable[[ToolCall], T]) -> T:
        """Return `derive(self)`, worked out only once for all guards, even when it fails."""
        if derive not in self._derived:
            try:
                self._derived[derive] = derive(self)
            except GuardError as error:
                self._derived[derive] = error
        result: T | GuardError = self._derived[derive]
        if isinstance(result, GuardError):
            raise result
        return result

    def summary(self) -> str:
        """Not yet redacted or shortened."""
        edited = ", ".join(dict.fromkeys(edit.path for edit in self.edits))
        return self.command or (edited and f"edit of {edited}") or self.tool or self.reply


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    """`functools.cache`, which hooks cannot afford to import."""
    results: dict[str, T] = {}

    def recall(key: str) -> T:
        if key not in results:
            results[key] = function(key)
        return results[key]

    return recall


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
