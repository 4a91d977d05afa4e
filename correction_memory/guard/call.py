"""A tool call as guards see it, whichever host made it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")


class GuardError(Exception):
    """The guard is broken, or the call could not be checked within the limits."""


class Edit:
    """`new` takes the place of `old` in a file. With `old=None` it replaces the whole file."""

    __slots__ = ("new", "old", "path")

    def __init__(self, path: str, new: str = "", old: str | None = "") -> None:
        self.path = path
        self.new = new
        self.old = old


class ToolCall:
    """A shell command or some edits, made from `cwd` in the project at `root`."""

    __slots__ = ("_derived", "command", "cwd", "edits", "root")

    def __init__(
        self, command: str | None = None, edits: Sequence[Edit] = (), cwd: str = "", root: str | None = None
    ) -> None:
        self.command = command
        self.edits = edits
        self.cwd = cwd
        self.root = root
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
