"""What an agent does, as guards see it, whichever host it runs in.

Every hook imports this, so it has no dataclass: loading that module takes some milliseconds.
"""

from __future__ import annotations

import re
import shlex
import zlib
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

T = TypeVar("T")
Guard = Mapping[str, Any]
# A call `ran` where the host gives no status. It is `unfinished` if it was cut off, or may not have begun.
Outcome = Literal["succeeded", "failed", "ran", "running", "refused", "unfinished"]

_MOVE = "*** Move to"
_DELETE = "*** Delete File"
_CREATES = {"*** Add File": None, "*** Update File": False, _MOVE: True, _DELETE: False}
_FENCED = r"(?ms)^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,}(?!~)).*?(?:^[ \t]*\1[`~]*[ \t\r]*$\n?|\Z)"


class GuardError(Exception):
    """The call could not be checked against the guard."""


class BrokenGuard(GuardError):
    """No call can be checked against the guard."""


class TooLarge(GuardError):
    """The call is past one of the limits on what is checked."""


class CallResult(NamedTuple):
    """`handle` is the name under which the host will report the end of a call that is still `running`."""

    outcome: Outcome
    output: str = ""
    handle: str = ""

    @property
    def has_run(self) -> bool:
        return self.outcome not in ("refused", "unfinished")


class Edit:
    """`new` takes the place of `old` in a file. With `old=None` it replaces the whole file."""

    def __init__(
        self,
        path: str,
        new: str = "",
        old: str | None = "",
        creates: bool | None = None,
        removes: bool = False,
        *,
        position: int = 0,
        is_by_hand: bool = True,
        may_be_folder: bool = False,
        moved_from: str = "",
    ) -> None:
        self.path = path
        self.new = new
        self.old = old
        self.creates = creates  # None leaves it to the disk to say.
        self.removes = removes
        self.position = position  # In a command line: how many programs have started by then.
        self.is_by_hand = is_by_hand  # False for a program's output, and for clearing a folder away.
        self.may_be_folder = may_be_folder
        self.moved_from = moved_from


class ToolCall:
    """A call of `tool`, made from `cwd`, or the `reply` that ends a turn.

    A shell tool also has a `command`, an edit tool `edits`, and a tool that shows files `reads`.
    """

    position = 0  # Like each part of a command line, the whole call has a place in it.

    def __init__(
        self,
        command: str | None = None,
        edits: Sequence[Edit] = (),
        cwd: str = "",
        root: str = "",
        *,
        tool: str = "",
        given: object = None,
        reads: Sequence[str] = (),
        reply: str = "",
        in_powershell: bool = False,
    ) -> None:
        self.command = command
        self.edits = edits
        self.cwd = cwd
        self.root = root  # Where globs start outside every project, if that is not `cwd`.
        self.tool = tool
        self.given = given
        self.reads = reads
        self.reply = reply
        self.in_powershell = in_powershell
        self.other_names: Sequence[str] = ()  # What other hosts call the same tool.
        self.launchers: Sequence[str] = ()  # The user's own programs that run another.
        self.own_files: Collection[str] = ()  # Absolute paths that the agent created in this session.
        # For a call in a past session, to which today's files and branch are no guide.
        self.is_past = False
        self.past_branch = ""
        self._derived: dict[object, Any] = {}

    def once(self, derive: Callable[..., T], *arguments: Hashable) -> T:
        """Returns `derive(self, *arguments)`, worked out only once for all guards, even when it fails."""
        key = (derive, arguments)
        result: T | GuardError | None = self._derived.get(key)
        if result is None:
            try:
                result = derive(self, *arguments)
            except GuardError as error:
                result = error
            self._derived[key] = result
        if isinstance(result, GuardError):
            raise result
        return result

    def summary(self) -> str:
        """Names the call for a person. The text is not yet redacted or shortened."""
        if self.command:
            return self.command
        if self.edits:
            return "edit of " + ", ".join(dict.fromkeys(edit.path for edit in self.edits))
        if self.reads:
            return "read of " + ", ".join(self.reads)
        return self.tool or self.reply


def checksum(*parts: object) -> str:
    """Returns a short name for these values, by which a later hook knows them again."""
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


def cut_middle(text: str, limit: int) -> str:
    half = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[-half:]}"


def without_code(reply: str, *, spans: bool) -> str:
    """Leaves out fenced blocks and, with `spans`, what stands between backticks."""
    prose = re.sub(_FENCED, "", reply) if "```" in reply or "~~~" in reply else reply
    return re.sub(r"`{1,3}[^`\n]+`{1,3}", " ", prose) if spans else prose


def command_in(given: object) -> str | None:
    """Returns the command line in the input of a tool that we know nothing else about, if it has one."""
    if not isinstance(given, dict):
        return None
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list):
        return shlex.join(map(str, command))
    if not isinstance(command, str):
        return None
    arguments = given.get("args")
    return f"{command} {shlex.join(map(str, arguments))}" if isinstance(arguments, list) else command


def patch_edits(patch: str) -> list[Edit]:
    """Reads the `apply_patch` format, which several hosts use. A move removes one file and writes another."""
    files: list[tuple[Edit, list[str]]] = []
    for line in patch.split("\n"):
        header, _, path = line.strip().partition(":")
        if header in _CREATES:
            edit = Edit(path.strip(), creates=_CREATES[header], removes=header == _DELETE)
            if header == _MOVE and files:
                files[-1][0].removes = True
                edit.moved_from = files[-1][0].path
            files.append((edit, []))
        elif files:
            files[-1][1].append(line)
    for edit, lines in files:
        edit.new, edit.old = sides_of(lines)
    return [edit for edit, _ in files if edit.path]


def sides_of(diff: list[str]) -> tuple[str, str]:
    """Returns the new text and the old, given the lines of one file's hunks."""
    new = "\n".join(line[1:] for line in diff if line.startswith(("+", " ")))
    old = "\n".join(line[1:] for line in diff if line.startswith(("-", " ")))
    return new, old
