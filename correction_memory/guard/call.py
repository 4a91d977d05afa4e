"""What an agent does, as guards see it, whichever host it runs in."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, Literal, TypeVar

    T = TypeVar("T")
    Guard = Mapping[str, Any]
    # A call that was refused or is still running is `unfinished`. It `ran` where the host gives no status.
    Outcome = Literal["succeeded", "failed", "ran", "unfinished"]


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
